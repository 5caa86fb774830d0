"""What a potential must do whatever its weights, and what a trained one does for its user."""

import json
from pathlib import Path

import ase.io
import numpy as np
import pytest
import torch
from ase import Atoms, units
from ase.build import bulk
from ase.calculators.fd import calculate_numerical_forces
from ase.md.verlet import VelocityVerlet
from ase.optimize import BFGS
from samples import build
from structures import labelled_frames, packed, random_atoms, random_frame, written

import gdlbench
from gdlbench.domains.atoms.datasets import cluster
from gdlbench.domains.atoms.layers.harmonics import harmonics, sphere
from gdlbench.errors import InputError
from gdlbench.symmetry.measure import measure
from gdlbench.tasks.potential import Potential

LADDER = ["schnet", "painn", "moments"]
QUICK = ["domain=atoms", "logger=none", "trainer.max_epochs=1", "model.width=8", "out=run"]
SKEWED = [[3.1, 0, 0], [2.2, 3.4, 0], [-1.3, 0.9, 4.2]]


def potential(model):
    """From a frame to the energy and the forces of an untrained model."""
    torch.manual_seed(0)
    network = build(["domain=atoms", f"model={model}"], random_atoms(), task=Potential())[0]

    @torch.no_grad()
    def calculate(frame):
        found = Potential().properties(network(packed(frame).cast(torch.float64)).values)
        return found["sample"]["energy"], found["point"]["forces"]

    return calculate


@pytest.mark.parametrize("model", [*LADDER, "mlp"])
@pytest.mark.parametrize("cell", [None, SKEWED])
def test_forces_match_finite_differences(model, cell):
    calculate, frame, step = potential(model), random_frame(4, cell), 1e-5
    for direction in torch.randn(3, 4, 3).double().numpy():
        ahead, behind = frame.copy(), frame.copy()
        ahead.positions += step * direction
        behind.positions -= step * direction
        slope = (calculate(ahead)[0] - calculate(behind)[0]) / (2 * step)
        assert abs(slope) > 1e-5
        assert -(calculate(frame)[1] * direction).sum() == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("model", LADDER)
def test_energy_and_forces_are_smooth_where_an_atom_crosses_the_cutoff(model):
    calculate = potential(model)
    near, inside, outside = (
        calculate(Atoms("OCH", [[0, 0, 0], [-1.1, 0.4, 0], [distance, 0, 0]]))
        for distance in (4, 5 - 1e-5, 5 + 1e-5)
    )
    assert abs(near[0] - outside[0]) > 1e-5
    assert inside[0] == pytest.approx(outside[0], abs=1e-9)
    np.testing.assert_allclose(inside[1], outside[1], atol=1e-5)


@pytest.mark.parametrize("model", LADDER)
def test_a_crystal_has_one_energy_per_atom_however_its_cell_is_drawn(model):
    calculate, frame = potential(model), random_frame(3, SKEWED)
    energy, forces = calculate(frame)
    doubled = calculate(frame.repeat((2, 1, 1)))
    assert doubled[0] == pytest.approx(2 * energy, rel=1e-10)
    np.testing.assert_allclose(doubled[1], np.tile(forces, (2, 1)), atol=1e-10)
    frame.positions[0] += np.array([3, -7, 2]) @ frame.cell.array
    frame.set_cell([[1, 0, 0], [4, 1, 0], [-3, 2, 1]] @ frame.cell.array)
    assert calculate(frame)[0] == pytest.approx(energy, rel=1e-10)


@pytest.mark.parametrize("model", ["moments", "mlp"])
def test_the_audit_judges_forces(model):
    torch.manual_seed(0)
    signal = random_atoms().cast(torch.float64)
    network, _, domain = build(["domain=atoms", f"model={model}"], signal, task=Potential())
    for group in domain.groups.values():
        assert measure(network, group, signal, claimed=True, draws=1).holds == (model != "mlp")


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_harmonics_obey_the_addition_theorem(degree):
    torch.manual_seed(0)
    first, second = torch.nn.functional.normalize(torch.randn(2, 20, 3).double(), dim=-1)
    products = harmonics(first, degree) * harmonics(second, degree)
    found = products @ sphere(degree, first.dtype, first.device).by_degree.T
    legendre = np.polynomial.legendre.legvander((first * second).sum(1).numpy(), degree)
    np.testing.assert_allclose(found, legendre, atol=1e-12)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    words = "data=clusters data.samples=100 data.batch_size=8 trainer.max_epochs=12 logger=none"
    return gdlbench.train(*words.split(), f"out={tmp_path_factory.mktemp('atoms') / 'run'}")


def test_a_run_learns_energies_and_forces(run):
    forces = np.concatenate([cluster(seed).arrays["forces"] for seed in range(100)])
    assert run.results["test"]["force_mae"] < 0.25 * abs(forces).mean()
    assert run.results["test"]["force_mae"] < run.results["test"]["force_rmse"]
    assert [check["holds"] for check in run.results["symmetry"].values()] == [True] * 4


def test_no_result_of_the_input_passes_for_a_prediction(run, cli):
    frame = cluster(0)
    frame.info |= {"free_energy": 7.0, "stress": np.arange(6.0), "name": "first"}
    frame.arrays["energies"] = np.ones(len(frame))
    for source, output in (written("new.xyz", frame), "once.xyz"), ("once.xyz", "twice.xyz"):
        assert cli("predict", run.path, source, "--output", output).status == 0
        scored = ase.io.read(output)
        assert scored.calc.results.keys() == {"energy", "forces"}
        assert scored.info["input_energy"] == pytest.approx(frame.info["energy"])
        assert (scored.info["input_free_energy"], scored.info["name"]) == (7, "first")
        assert [*scored.info["input_stress"]] == [*range(6)]
        assert scored.arrays["input_energies"].sum() == len(frame)


def test_scores_are_those_of_the_written_frames_in_the_files_units(run, cli):
    tested = json.loads((run.path / "splits.json").read_bytes())[0]["test"]
    written("new.xyz", [*map(cluster, tested)])
    assert cli("predict", run.path, "new.xyz", "--output", "scored.xyz").status == 0
    frames = ase.io.read("scored.xyz", ":")
    energies = [f.get_potential_energy() - f.info["input_energy"] for f in frames]
    forces = [f.get_forces() - f.arrays["input_forces"] for f in frames]
    assert np.abs(energies).mean() == pytest.approx(run.results["test"]["energy_mae"], rel=1e-3)
    assert np.abs(forces).mean() == pytest.approx(run.results["test"]["force_mae"], rel=1e-3)
    table = gdlbench.predict(run, frames[0])
    np.testing.assert_allclose(table["force_prediction_z"], frames[0].get_forces()[:, 2], atol=1e-6)
    assert [*table["element"]] == frames[0].get_chemical_symbols()


def test_a_loaded_model_is_an_ase_calculator(run):
    frame = cluster(1000)
    frame.calc = gdlbench.load(run)
    numerical = calculate_numerical_forces(frame, 1e-4, iatoms=[0])
    np.testing.assert_allclose(frame.get_forces()[:1], numerical, atol=1e-5)
    start = frame.get_total_energy()
    VelocityVerlet(frame, units.fs, trajectory="md.traj").run(20)
    assert abs(frame.get_total_energy() - start) < 0.01 * frame.get_kinetic_energy()
    BFGS(frame, logfile=None).run(steps=5)
    assert frame.get_potential_energy() < ase.io.read("md.traj").get_potential_energy()
    crystal = bulk("Cu")
    energies = [frame.calc.get_potential_energy(c) for c in (crystal, crystal.repeat((2, 1, 1)))]
    assert energies[1] == pytest.approx(2 * energies[0], abs=1e-9)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (Atoms("CuAg", [[0, 0, 0], [2, 0, 0]]), "it has Ag, but training saw only Cu, Au"),
        (Atoms("Cu3", [[0, 0, 0], [2, 0, 0], [2, 0, 0]]), "atoms 2 and 3 are in one place"),
    ],
)
def test_a_structure_that_the_model_cannot_take_is_named(run, cli, frame, message):
    with pytest.raises(InputError, match=message):
        gdlbench.load(run).get_forces(frame)
    assert message in cli("predict", run.path, written("new.xyz", [frame])).err


def test_an_embedding_is_the_sum_of_the_atoms_features(run):
    crystal = bulk("Cu")
    single, double = gdlbench.embed(run, crystal, crystal.repeat((2, 1, 1)))
    assert single.shape == (32,)
    np.testing.assert_allclose(double, 2 * single, rtol=1e-4, atol=1e-4)


def test_a_run_is_audited_and_reported(run, cli):
    audited = cli("audit", run.path, "--samples", "2", "--elements", "2")
    assert (audited.status, "angles" in audited.out) == (0, True), audited.err
    assert cli("report", run.path).status == 0
    assert "force MAE" in (run.path / "report.html").read_text("utf-8")


def trained(target, *words):
    written("own.xyz", labelled_frames())
    return gdlbench.train(
        *QUICK, "data=files", "data.path=own.xyz", f"data.target={target}", *words
    )


def test_a_total_grows_with_the_structure_and_an_average_does_not():
    run, frame = trained("energy,gap"), labelled_frames(1, seed=5)[0]
    copy = frame.copy()
    copy.translate([50, 0, 0])
    table = gdlbench.predict(run, frame, frame + copy)
    energies, gaps = table["energy_prediction"], table["gap_prediction"]
    assert energies[1] == pytest.approx(2 * energies[0], abs=0.01)
    assert gaps[1] == pytest.approx(gaps[0], abs=1e-6)
    assert run.results["targets"]["energy"]["mae"] < 10  # of totals that differ by 10,000
    with pytest.raises(InputError, match="trained on energies and forces"):
        gdlbench.load(run).get_forces(frame)


@pytest.mark.parametrize(
    ("target", "model", "shape"),
    [("dipole", "moments", (3,)), ("arm", "painn", (3, 3)), ("reach", "schnet", (3,))],
)
def test_vectors_and_numbers_are_learnt_for_structures_and_atoms(cli, target, model, shape):
    run = trained(target, f"model={model}")
    assert all(check["holds"] for check in run.results["symmetry"].values())
    assert cli("predict", "run", "own.xyz", "--output", "scored.xyz").status == 0
    frame = ase.io.read("scored.xyz", 0)
    assert (frame.info if target == "dipole" else frame.arrays)["prediction"].shape == shape


def test_a_model_of_scalars_refuses_a_vector_target():
    with pytest.raises(InputError, match="this model has only scalars"):
        trained("dipole", "model=schnet")


def test_an_element_that_only_a_test_fold_had_is_refused_afterwards():
    frames = labelled_frames()
    frames[0].numbers[0] = 7
    Path("folds.json").write_text(json.dumps([{"train": [*range(2, 24)], "test": [0, 1]}]))
    words = f"data.path={written('own.xyz', frames)}", "protocol=file", "protocol.path=folds.json"
    run = gdlbench.train(*QUICK, "data=files", *words)
    assert "saw no N in training" in gdlbench.predict(run, frames[0])["error"][0]


def test_a_users_module_gives_an_energy_and_gets_forces():
    class Springs(torch.nn.Module):
        def __init__(self, in_channels, out_channels):
            super().__init__()
            self.stiffness = torch.nn.Linear(in_channels, out_channels)

        def forward(self, x, pos, edge_index, shifts, batch):
            source, target = edge_index
            lengths = (pos[source] + shifts - pos[target]).norm(dim=1, keepdim=True)
            energies = self.stiffness(x[source]) * (5 - lengths) ** 2
            return x.new_zeros(len(batch.unique()), 1).index_add(0, batch[target], energies)

    words = "data=clusters data.samples=20 trainer.max_epochs=1 logger=none"
    run = gdlbench.train(*words.split(), model=Springs)
    assert run.results["symmetry"]["rotation"]["max_error"] < 1e-4
    assert abs(gdlbench.load(run, trust=True).get_forces(cluster(50))).max() > 0
