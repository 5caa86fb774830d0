"""One LightningModule, one fit, the executor of fits, the run folder, and tracking."""
