"""Restart files as other programs write them. Usage: restarts.py CASE MPIEXEC PROGRAM

Each case lists its reads in reads.txt, for restarts.c to make."""
# mypy: disable-error-code=import

import os
import random
from pathlib import Path
from typing import Any, List, Optional, Sequence

import h5py
import numpy
from launcher import case, succeed

BOX = (6, 5, 4)
reads: List[str] = []


def pattern(extent: Sequence[int] = BOX, words: int = 1) -> Any:
    """Shaped (z, y, x, word)."""
    z, y, x, word = numpy.indices((*extent[::-1], words))
    return x + 10 * y + 100 * z + word / 16


def expect(name: str, refusal: str = "", *, extent: Sequence[int] = BOX, components: int = 1,
           parity: int = 0, is_complex: bool = False, record: Optional[int] = None) -> None:
    numbers = [*extent, components, parity, int(is_complex), int(record is not None), record or 0]
    reads.append(" ".join([name, *map(str, numbers), refusal]))


def read_all(ranks: int, path: str = "restart.h5") -> None:
    Path("reads.txt").write_text("\n".join([path, *reads, ""]))
    succeed(ranks, "--filter", "restarts/reads")


def add_random_dataset(file: Any, name: str, dice: random.Random) -> None:
    extent = [dice.randint(1, 9) for _ in range(3)]
    components, parity = dice.choice([1, 1, 2, 5]), dice.choice([0, 0, 0, 1, 2])
    form = dice.choice(["real", "real", "compound", "axis"])
    values = pattern(extent, components * (1 if form == "real" else 2))
    if parity:
        values = values[numpy.indices(extent[::-1]).sum(0) % 2 == parity - 1]
    if form != "real":
        values = values.reshape(*values.shape[:-1], components, 2)
    stored = dice.choice("<>") + dice.choice(["c8", "c16"] if form == "compound" else ["f4", "f8"])
    if form == "compound":
        values = values[..., 0] + 1j * values[..., 1]
    if dice.random() < 0.5:
        values = values.squeeze()
    record = dice.choice([None, None, 0, 2, -1, -2])
    if record is not None:
        series = numpy.full((3, *values.shape), -1, values.dtype)
        series[record] = values
        values = series
    layout = {}
    if values.size and values.ndim and dice.random() < 0.8:
        layout = dict(chunks=tuple(dice.randint(1, n) for n in values.shape),
                      compression=dice.choice([None, "gzip"]), shuffle=dice.random() < 0.3)
    file.create_dataset(name, data=values.astype(stored), **layout)
    expect(name, extent=extent, components=components, parity=parity, is_complex=form != "real",
           record=record)


def random_layouts_are_read() -> None:
    dice = random.Random(1)
    with h5py.File("restart.h5", "w") as file:
        for trial in range(100 * int(os.environ.get("LATCOMM_TEST_EFFORT", "1"))):
            add_random_dataset(file, f"case{trial}", dice)
    read_all(3)


def add_pairs(file: Any, name: str, names: Sequence[str], real: int = 0, **layout: Any) -> None:
    members: Any = {"names": names, "formats": ["f8", "f8"], **layout}
    pairs = numpy.zeros(BOX[::-1], members)
    pairs[names[real]], pairs[names[1 - real]] = numpy.moveaxis(pattern(words=2), -1, 0)
    file[name] = pairs


def add_complex_types(file: Any) -> None:
    add_pairs(file, "long_names", ["Real", "Imag"], formats=[">f4", ">f4"])
    add_pairs(file, "unnamed", ["x", "y"])
    add_pairs(file, "swapped", ["u_im", "u_re"], real=1)
    add_pairs(file, "stored_swapped", ["re", "im"], offsets=[8, 0])
    add_pairs(file, "padded", ["real", "imaginary"], offsets=[0, 16], itemsize=32)
    add_pairs(file, "mixed_orders", ["re", "im"], formats=["<f8", ">f8"])
    for name, chunks in [("array", None), ("chunked_array", (2, 2, 2))]:
        file.create_dataset(name, BOX[::-1], "2f4", chunks=chunks)[...] = pattern(words=2)
    for name in file:
        expect(name, is_complex=True)
    add_pairs(file, "signal", ["i", "q"])
    add_pairs(file, "uneven", ["r", "i"], formats=["f8", "f4"])
    file.create_dataset("triples", BOX[::-1], "3f8")
    file["real"] = pattern()
    expect("signal", 'members "i" and "q" is ambiguous', is_complex=True)
    expect("uneven", 'holds a compound of float64 "r", float32 "i", but', is_complex=True)
    expect("triples", "holds arrays of 3 float64, but the field holds complex128", is_complex=True)
    expect("real", "holds float64, but the field holds complex128", is_complex=True)
    expect("long_names", "holds complex64, but the field holds float64")


def add_virtual(file: Any, name: str, sources: Sequence[str]) -> None:
    layout = h5py.VirtualLayout(BOX[::-1], "f8")
    for half, source in enumerate(sources):
        planes = slice(2 * half, 2 * half + 2)
        layout[planes] = h5py.VirtualSource(source, "u", BOX[::-1])[planes]
    file.create_virtual_dataset(name, layout)


def add_other_storage(file: Any) -> None:
    values = pattern()[..., 0]
    for path in ["run/a/part.h5", "run/b/part.h5"]:
        os.makedirs(os.path.dirname(path))
        with h5py.File(path, "w") as part:
            part["u"] = values
    file["u"] = values
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    file.create_dataset("compact", data=values, dcpl=compact)
    file.create_dataset("external", data=values, external="raw.bin")
    file.create_dataset("checked", data=values, chunks=(9, 9, 9), maxshape=(None,) * 3,
                        fletcher32=True)
    file["linked"] = h5py.ExternalLink("a/part.h5", "/u")
    add_virtual(file, "virtual", ["a/part.h5", "b/part.h5"])
    add_virtual(file, "view", [".", "."])
    for name in ["compact", "external", "checked", "linked", "virtual", "view"]:
        expect(name)

    add_virtual(file, "incomplete", ["gone/part.h5", "b/part.h5"])
    file["dangling"] = h5py.ExternalLink("gone.h5", "/u")
    file.create_dataset("lzf", data=values, compression="lzf")
    file.create_dataset("unwritten", values.shape, "f8", chunks=True)
    file["series"] = [values] * 3
    file["text"] = "a"
    expect("incomplete", 'cannot open "gone/part.h5"')
    expect("dangling", 'the dataset "dangling"')
    expect("lzf", "the filter 32000 (lzf)")
    expect("unwritten", "never written")
    expect("text", "it holds text")
    expect("series", "read one record of it")
    expect("series", "it has 3 records, so there is no record 3", record=3)
    expect("series", "there is no record -4", record=-4)
    expect("u", "needs one more axis", record=0)


def every_type_and_storage_is_read() -> None:
    os.mkdir("run")
    with h5py.File("run/restart.h5", "w") as file:
        add_complex_types(file)
        add_other_storage(file)
        file.attrs["phase"] = numpy.array((2, 1), [("im", "f4"), ("re", "f4")])
        damaged = file.create_dataset("damaged", data=pattern(), chunks=(1, 5, 6, 1),
                                      compression="gzip").id.get_chunk_info(3).byte_offset
    with open("run/restart.h5", "r+b") as raw:
        raw.seek(damaged + 10)
        raw.write(bytes(20))
    part = Path("run/a/part.h5").read_bytes()
    read_all(4, "run/restart.h5")
    succeed(2, "--filter", "restarts/meets_damage_and_misuse")
    assert Path("run/a/part.h5").read_bytes() == part


def netcdf_restarts_are_read() -> None:
    import netCDF4
    with netCDF4.Dataset("restart.nc", "w") as file:
        for name, length in zip(["time", "z", "y", "x", "ri"], [None, *BOX[::-1], 2]):
            file.createDimension(name, length)
        axes = ("time", "z", "y", "x")
        file.createVariable("time", "f8", ("time",))[:] = [0, 0.5, 1]
        file.createVariable("depth", "f8", axes[1:])[:] = pattern()[..., 0]
        file.createVariable("u", "f8", axes)[:] = [pattern()[..., 0] + t for t in (1, 0, 2)]
        packed = file.createVariable("v", "f4", axes, zlib=True, chunksizes=(2, 3, 3, 4))
        packed[:] = [pattern()[..., 0] + t for t in (2, 1, 0)]
        file.createVariable("psi", "f8", (*axes, "ri"))[2] = pattern(words=2)
    expect("depth")
    expect("u", record=1)
    expect("v", record=-1)
    expect("psi", record=2, is_complex=True)
    read_all(4, "restart.nc")


def large_chunks_are_read_once_in_bounded_memory() -> None:
    values = pattern((256, 256, 128))[..., 0]
    with h5py.File("restart.h5", "w") as file:
        file.create_dataset("small", data=pattern(), chunks=True, compression="gzip")
        file.create_dataset("one_chunk", data=values, chunks=values.shape)
        file.create_dataset("gzip", data=values[:16], chunks=(16, 256, 128), compression=1)
        Path("stored.txt").write_text(str(file["gzip"].id.get_storage_size()))
    succeed(2, "--filter", "restarts/reads_large_chunks")


def rewriting_does_not_grow_a_file() -> None:
    succeed(2, "--filter", "restarts/rewrites")
    with h5py.File("rewritten.h5", "a") as file:
        assert "stale" not in file["u1"].attrs and file["u1"].attrs["units"] == "step 7"
        assert file.attrs["l"] == file["u1"].attrs["l"] == 7
        view = file["latcomm_vectors/u1"]
        numpy.testing.assert_array_equal(view[..., :2], pattern((32, 32, 9), 2))
        file["u0"][...] = -1
        file["hard"], file["soft"] = file["u0"], h5py.SoftLink("/u0")
        file["alone"], file["to_alone"] = file["u0"][()], h5py.SoftLink("/alone")
    succeed(1, "--filter", "restarts/rewrites_links")
    with h5py.File("rewritten.h5") as file:
        assert (file["u0"][()] == -1).all() and (file["alone"][()] == -1).all()
        for name in ["hard", "to_alone"]:
            numpy.testing.assert_array_equal(file[name], pattern()[..., 0])


globals()[case]()
