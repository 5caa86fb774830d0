import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from gdlbench.blueprint import Signal
from gdlbench.config.schema import ProtocolConfig
from gdlbench.data.batches import TrainingBatches
from gdlbench.data.dataset import Dataset
from gdlbench.data.splits import assign_splits, make_splits, settle_protocol, units
from gdlbench.errors import InputError
from gdlbench.tasks.classification import Classification


def dataset(classes):
    signal = Signal(torch.arange(len(classes))[:, None].float())
    groups = {"random": torch.arange(len(classes))}
    labels = [str(label) for label in classes]
    return Dataset.of(signal, *Classification.of(labels, labels), split_keys=groups)


UNEVEN = dataset([0] * 120 + [1] * 60 + [2] * 20)


def splits(data=UNEVEN, **settings):
    return make_splits(data, settle_protocol(ProtocolConfig(**{"name": "auto"} | settings), data))


def from_file(contents, data=UNEVEN):
    Path("folds.json").write_text(json.dumps(contents), encoding="utf-8-sig")
    return splits(data, name="file", path="folds.json")


def test_each_repetition_tests_each_sample_once_and_the_first_is_plain_kfold():
    repeated = splits(folds=4, repeats=3)
    for start in (0, 4, 8):
        tested = np.concatenate([split.test for split in repeated[start : start + 4]])
        assert sorted(tested) == list(range(200))
    assert [s.plain() for s in repeated[:4]] == [s.plain() for s in splits(folds=4)]
    assert len({tuple(split.test) for split in repeated}) == 12


@pytest.mark.parametrize("seed", range(5))
def test_fractions_are_nested_and_stratified_and_leave_the_held_out_parts_alone(seed):
    whole = larger = splits(name="holdout", seed=seed)[0]
    for fraction in (0.7, 0.3, 0.1, 0.03):
        (part,) = splits(name="holdout", seed=seed, fraction=fraction)
        assert set(part.train) < set(larger.train)
        counts, full = (UNEVEN.task.counts(UNEVEN.targets(s.train)) for s in (part, whole))
        assert counts.min() > 0
        assert (counts - fraction * full).abs().max() <= 1.5
        assert part.plain() | {"train": None} == whole.plain() | {"train": None}
        larger = part


def test_impossible_fractions_and_folds_are_refused():
    with pytest.raises(InputError, match="leaves 0 of"):
        splits(fraction=0.001)
    with pytest.raises(InputError, match=r"protocol\.fold '3'"):
        splits(folds=3, fold=3)


def test_a_file_gives_back_the_splits_that_were_saved():
    saved = [split.plain() for split in splits(folds=3)]
    assert [split.plain() for split in from_file(saved)] == saved


def test_a_file_without_validation_gets_some_from_its_training_part():
    (split,) = from_file({"train": list(range(50, 150)), "test": [0, 199]})
    assert len(split.validation) == 10
    assert sorted([*split.train, *split.validation]) == list(range(50, 150))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([], "layout"),
        ([{"train": [0, 1], "val": [2], "test": [3]}], "layout"),
        ([{"train": [0, 1], "test": [200]}], "from 0 to 199"),
        ([{"train": [0, -1], "test": [2]}], "from 0 to 199"),
        ([{"train": [0, 1.5], "test": [2]}], "from 0 to 199"),
        ([{"train": [0, 1, 2], "test": [2]}], "sample 2 is listed twice"),
        ([{"train": [0, 1], "test": []}], "one to test"),
    ],
)
def test_a_faulty_file_is_refused(contents, message):
    with pytest.raises(InputError, match=message):
        from_file(contents)


def test_identical_samples_on_both_sides_of_a_file_are_reported(caplog, monkeypatch):
    monkeypatch.setattr("gdlbench.data.splits.log.handlers", [caplog.handler])
    twins = replace(UNEVEN, split_keys={"random": torch.arange(200) // 2})
    from_file({"train": [0, 2, 4], "validation": [], "test": [1, 3, 7]}, twins)
    assert "2 test samples are identical" in caplog.text


def drawn(**settings):
    torch.manual_seed(0)
    arguments = UNEVEN.signal, np.arange(21), 4, [], torch.device("cpu")
    batches = TrainingBatches(*arguments, **settings)
    found = [batch.values[:, 0].long().tolist() for chunk in batches for batch in chunk]
    assert len(found) == batches.steps
    return found


def test_an_epoch_on_a_fraction_passes_through_it_several_times():
    assert np.bincount(np.concatenate(drawn(passes=3))).tolist() == [3] * 21


def test_processes_share_out_each_sample_once_and_none_gets_a_batch_of_one():
    first, second = (drawn(rank=rank, processes=2) for rank in range(2))
    assert len(first) == len(second)
    assert min(map(len, first + second)) >= 2
    assert sorted(np.concatenate(first + second)) == list(range(21))


def test_a_users_groups_stay_whole_under_a_split_by_scaffold():
    groups = {"scaffold": torch.tensor([0, 0, 1, 2, 3]), "group": torch.tensor([0, 1, 1, 2, 3])}
    plain = dataset([0, 1, 0, 1, 0])
    joined = units(replace(plain, split_keys=plain.split_keys | groups), "scaffold")
    assert joined.tolist() == [0, 0, 0, 1, 2]


def test_large_groups_in_late_strata_leave_the_other_folds_even():
    unit = np.concatenate([np.arange(500), np.repeat([500, 501], 250)])
    stratum = np.concatenate([np.arange(500) // 100, np.repeat([3, 4], 250)])
    folds = assign_splits(unit, stratum, [0.2] * 5, np.random.default_rng(0))
    assert sorted(np.bincount(folds)) == [166, 167, 167, 250, 250]
