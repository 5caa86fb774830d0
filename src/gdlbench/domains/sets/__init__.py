"""Sets: X has a row for each element, and a permutation P acts as PX."""

from gdlbench.domains import Domain
from gdlbench.domains.sets import coarsening, datasets, drawing, groups
from gdlbench.domains.sets.readers import CloudReader
from gdlbench.domains.sets.signal import Clouds

DOMAIN = Domain(
    signal=Clouds,
    groups={
        "permutation": groups.Permutation(),
        "rotation_z": groups.UprightRotation(),
        "rotation": groups.Rotation(),
    },
    layers={"farthest_points": coarsening.FarthestPoints},
    datasets={"modelnet": datasets.modelnet, "shapes": datasets.shapes, "files": datasets.files},
    reader=CloudReader,
    draw=drawing.draw,
    augmentations={"stretch": groups.stretch},
)
