"""A trained run as one model, which takes new inputs as training did, from its folder alone."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Blueprint, Field, Layer, Signal
from gdlbench.blueprint.aggregation import Flatten
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.blueprint.module import Module
from gdlbench.data.batches import in_order
from gdlbench.data.parallel import attempts
from gdlbench.data.reader import Entry, Inputs, Reader
from gdlbench.data.sources.archives import unpacked
from gdlbench.data.sources.dataframes import dataframe_inputs, is_text_table
from gdlbench.data.sources.decoding import spelling
from gdlbench.data.sources.features import feature_rows, with_features
from gdlbench.data.sources.inputs import list_inputs, require_input
from gdlbench.domains.in_memory import samples_in
from gdlbench.domains.objects import ObjectReader
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.loading import load_predictor, run_domain, stored_space
from gdlbench.tasks.familiarity import Familiarity, tapped

#: Inputs held in memory at once.
CHUNK = 256


class Prepared(NamedTuple):
    sample: Any
    features: Any
    #: The sample as it was read, before it was conformed. None for an object that is used as it is.
    read: Any


class Ensemble(nn.Module):
    """A run's fits, averaged: from a batch to log-probabilities, or to numbers.

    The batch is a signal, a PyG batch or a tensor, with the channels that training had.
    """

    def __init__(self, run: RunFolder) -> None:
        super().__init__()
        domain = run_domain(run)
        fits = [load_predictor(run, domain, folder) for folder in run.fit_folders]
        self.fits, self.task = nn.ModuleList(fits), fits[0].task
        #: The user's name for each output, if they have names.
        self.labels = self.task.labels and self.task.labels[: self.task.width]
        self.preparation: dict[str, Any] = run.data["preparation"]
        self.reader_kind, self.domain = domain.reader, run.config.domain.target
        self.space = stored_space(run, domain)
        self.radii = torch.stack([fit.task.radii for fit in fits]).nanmean(0)
        paths = enumerate(folder / "familiarity.pt" for folder in run.fit_folders)
        self.familiar = {
            n: Familiarity.load(path, fits[n].network) for n, path in paths if path.exists()
        }
        for layer in self.modules():
            if isinstance(layer, Flatten):
                layer.crops = False
        self.interface = domain.interface(self)
        self.eval()

    def __getattr__(self, name: str) -> Any:
        interface = self.__dict__.get("interface")
        lends = not name.startswith("_") and hasattr(interface, name)
        return getattr(interface, name) if lends else super().__getattr__(name)

    def forward(self, batch: Any) -> Tensor:
        dtype = next(self.parameters()).dtype
        signal = batch if isinstance(batch, Signal) else self.objects.batched(batch).cast(dtype)
        if (width := signal.values.shape[-1]) != self.space.width:
            raise InputError(f"The model takes {self.space.width} channels, not {width}.")
        predictions = self.task.average(torch.stack([fit(signal) for fit in self.fits]))
        # Numbers stay in float64, as an offset may dwarf their differences.
        return predictions.to(dtype) if self.labels else predictions

    def judged(self, signal: Signal) -> tuple[Tensor, Tensor]:
        """The predictions, and each sample's strangeness: NaN if no fit can tell."""
        with ExitStack() as hooks:
            fits: Any = self.fits
            taps = {n: hooks.enter_context(tapped(fits[n].network)) for n in self.familiar}
            found = evaluated(self, signal)
        each = [self.familiar[n].strangeness(tap) for n, tap in taps.items()]
        return found, torch.stack([torch.full([len(signal)], torch.nan), *each]).nanmean(0)

    @cached_property
    def objects(self) -> ObjectReader:
        stored = self.preparation.get("objects")
        return ObjectReader.of(stored) if stored else ObjectReader.like(self.domain, self.space)

    def reader_for(self, sources: Sequence[Any]) -> Reader:
        """The one that prepared the training data. Graphs in memory have their channels already."""
        paths = {isinstance(source, str | PathLike) or is_text_table(source) for source in sources}
        if len(paths) != 1:
            raise InputError("Give one or more paths or tables, or else one or more objects.")
        if "reader" in self.preparation and self.reader_kind:
            reader = self.reader_kind.of(self.preparation["reader"]).for_prediction(self.task)
            takes = hasattr(reader, "from_object") or hasattr(reader, "own_objects")
            return reader if paths.pop() or takes else self.objects
        if paths.pop():
            raise InputError(
                "This run's data did not come from files. Give gdlbench.predict objects like it."
            )
        return self.objects

    def inputs(self, reader: Any, sources: Sequence[Any], column: str | None) -> Iterator[Inputs]:
        """What each source holds. An archive stays unpacked until the next is asked for."""
        if not (isinstance(sources[0], str | PathLike) or is_text_table(sources[0])):
            if hasattr(reader, "own_objects"):
                yield reader.own_objects(sources)
                return
            samples = [sample for source in sources for sample in samples_in(source, self.domain)]

            def load(number: int) -> Any:
                sample = self.objects.from_object(samples[number])
                return sample if reader is self.objects else reader.from_object(sample)

            yield Inputs([Entry(f"sample {n}", partial(load, n)) for n in range(len(samples))])
            return
        features, usual = self.preparation["features"], self.preparation["column"]
        for source in sources:
            if isinstance(source, str | PathLike):
                require_input(reader, str(source))
            elif getattr(reader, "one_graph", False):
                raise InputError("Give a table of nodes, or a graph, as a file.")
        for source in sources:
            if not isinstance(source, str | PathLike):
                yield dataframe_inputs(reader, source, column, features, usual)
                continue
            with unpacked(path := Path(source)) as root:
                found = list_inputs(reader, root, column, features, usual)
                joint = "/" if root.is_dir() else ": " if found.entries[0].name else ""
                entries = [e.within(spelling(path.as_posix()) + joint) for e in found.entries]
                yield replace(found, entries=entries)

    def prepared(self, reader: Reader, inputs: Inputs) -> Iterator[tuple[Entry, Prepared | str]]:
        """Each entry, with its conformed sample and features or with why it has none."""
        rows = feature_rows(inputs, self.preparation["features"])

        def prepare(number: int) -> Prepared:
            if isinstance(features := rows[number], ValueError):
                raise features
            sample = inputs.entries[number].load()
            # A graph may be a view of its whole dataset, all of which a pickle would hold.
            read = None if isinstance(reader, ObjectReader) else sample
            return Prepared(reader.conform(sample), features, read)

        for entry, outcome in zip(inputs.entries, attempts(prepare, len(rows)), strict=True):
            yield entry, str(outcome) if isinstance(outcome, ValueError) else outcome

    def batch(self, reader: Reader, prepared: Sequence[Prepared]) -> Signal:
        samples, features, *_ = zip(*prepared, strict=True)
        return with_features(reader.pack(samples), features, self.preparation["feature_scales"])

    def all_prepared(self, reader: Reader, sources: Sequence[Any]) -> Iterator[Prepared]:
        """Each input, prepared. One that cannot be used is an error."""
        for inputs in self.inputs(reader, sources, None):
            for entry, outcome in self.prepared(reader, inputs):
                if isinstance(outcome, str):
                    raise InputError(f"Cannot use {entry.name}: {outcome}.")
                yield outcome

    def read(self, *sources: Any) -> Signal:
        """The inputs in these files or objects as one batch, prepared as in training."""
        reader = self.reader_for(sources)
        return self.batch(reader, [*self.all_prepared(reader, sources)]).presented()


def evaluated(model: Ensemble, signal: Signal) -> Tensor:
    """The predictions, with a row for each sample or for each stored point."""
    samples, shape = torch.arange(len(signal)), signal.values.shape[:-1]
    evaluate: Any
    with evaluating(model) as evaluate:
        if not signal.in_pieces:
            return torch.cat([*map(evaluate, in_order(signal, samples))])
        # As a target, each point's number is in just one of the pieces.
        numbers = torch.arange(shape.numel(), dtype=torch.float64).view(*shape, 1)
        found = None
        for piece in in_order(
            signal.with_fields(row=Field(numbers, "point", is_target=True)), samples
        ):
            rows, own = piece.fields["row"].values.flatten(), evaluate(piece)
            found = own.new_zeros(shape.numel(), own.shape[1]) if found is None else found
            found[rows[~rows.isnan()].long()] = own[~rows.isnan()]
    assert found is not None
    return found


def embeddings(run: RunFolder, sources: Sequence[Any]) -> Tensor:
    """Each input's features before the head, in the first fit: two fits' do not compare."""
    model, rows = Ensemble(run), []
    network: Any = model.fits[0].network
    inner: Any = [part for part in network.modules() if isinstance(part, Blueprint)][-1]
    inner.space = inner.invariant.space  # a symmetrized model averages these features
    inner.head, inner.output = Layer(inner.space), nn.Identity()
    inner.forward = partial(Blueprint.forward, inner)  # a subclass may go on, as to forces
    if isinstance(inner.blocks, Module):
        inner.blocks.forward = inner.blocks.features  # type: ignore[method-assign]
    stream = model.all_prepared(reader := model.reader_for(sources), sources)
    with evaluating(network) as evaluate:
        while chunk := list(islice(stream, CHUNK)):
            signal = model.batch(reader, chunk)
            for output in map(evaluate, in_order(signal, torch.arange(len(signal)))):
                is_node = model.task.place == "point" and output.values.ndim == 2
                rows.append(output.values if is_node else output.reduce(output.values, "mean"))
    return torch.cat(rows)
