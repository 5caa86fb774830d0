"""The datasets of images."""

from dataclasses import replace
from typing import Any

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch
from gdlbench.data.files import from_samples, open_files, read_path
from gdlbench.domains.grids.readers import ImageReader


def files(**options: Any) -> Source:
    return open_files(ImageReader, **options)


def idx(name: str, mirrors: list[str], md5: dict[str, str], **options: Any) -> Source:
    """MNIST (LeCun, Cortes and Burges), or a dataset laid out like it."""
    reader = ImageReader.of(options)
    wanted = [Download(f"{stem}-ubyte.gz", mirrors, md5=digest) for stem, digest in md5.items()]
    folder = fetch(name, wanted, offline="digits")
    # Without the names, which each worker would have to load.
    return Source(lambda: replace(read_path(reader, folder), names=None), [folder])


def digits() -> Source:
    """The 1,797 handwritten 8×8 digits that scikit-learn ships (Alpaydin and Kaynak 1998)."""

    def read() -> Dataset:
        from sklearn.datasets import load_digits

        # They touch the frame; on a torus they need a margin to keep top and bottom apart.
        source, reader = load_digits(), ImageReader(margin=4, white=16.0)
        pictures = [reader.from_array(image[..., None]) for image in source.images]
        return from_samples(reader, pictures, source.target.astype(str).tolist())

    return Source(read)
