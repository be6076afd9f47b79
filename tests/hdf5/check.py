"""The other side of the jobs in C. Usage: check.py CASE MPIEXEC PROGRAM"""
# mypy: disable-error-code=import

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, Dict, List
from xml.etree import ElementTree

import h5py
import numpy
from launcher import case, launch, succeed

ODD_NAME = 'a<"&>'


def pattern(nx: int = 6) -> Any:
    z, y, x = numpy.indices((4, 5, nx))
    return 100.0 * z + 10 * y + x


def same(found: Any, expected: Any, dtype: str) -> None:
    assert found.dtype == numpy.dtype(dtype), found.dtype
    numpy.testing.assert_array_equal(found[()], expected)


def shown_in(path: str) -> Dict[str, Any]:
    """The times, coordinates and values of each dataset, as a reader of XDMF finds them."""
    shown: Dict[str, Any] = {}
    for grid in ElementTree.parse(path).iterfind(".//Grid[@GridType='Uniform']"):
        axes = [numpy.array(str(item.text).split(), float) for item in grid.iterfind("Geometry/*")]
        lengths = [str(len(axis)) for axis in reversed(axes)]
        assert grid.findall("Topology")[0].attrib["Dimensions"].split() == lengths
        for attribute in grid.iterfind("Attribute"):
            item, = attribute.iterfind("DataItem")
            file, name = str(item.text).split(":")
            shape = item.attrib["Dimensions"].split()
            values = h5py.File(file)[name][()].reshape([int(length) for length in shape])
            assert shape[:3] == lengths and int(item.attrib["Precision"]) == values.itemsize
            assert (item.attrib["NumberType"] == "Float") == (values.dtype.kind == "f")
            assert attribute.attrib["AttributeType"] == ("Vector" if shape[3:] else "Scalar")
            times = [float(time.attrib["Value"]) for time in grid.iterfind("Time")]
            shown[name] = (shown.get(name, [[]])[0] + times, axes, values)
    return shown


def tools_read_our_files() -> None:
    succeed(4, "--filter", "hdf5/writes")
    assert sorted(os.listdir()) == ["ours & co.h5", "ours & co.xdmf"]
    with h5py.File("ours & co.h5") as file:
        same(file["u"], pattern(), "f8")
        same(file["early/mirror"], pattern()[2:3, :, 5::-2], ">f4")
        same(file["late/faces"], pattern(7), "i4")
        same(file["late"][ODD_NAME], numpy.stack([pattern() + c / 4 for c in range(3)], -1), "f8")
        same(file["complex"], pattern() + 1j * (pattern() + 0.25), "c16")
        same(file["odd"], pattern()[numpy.indices((4, 5, 6)).sum(0) % 2 == 1], "f8")
        same(file.attrs["phase"], 1 + 2j, "c8")
        same(file["u"].attrs["long"], numpy.arange(20000), "i8")
        assert file["u"].attrs["units"] == "\u00b5m" and file["late"].attrs["time"].shape == ()
    dump = subprocess.check_output(["h5dump", "ours & co.h5"], text=True, errors="replace")
    assert "H5T_IEEE_F32BE" in dump and "(0,4,0): 245, 243, 241" in dump

    assert [(grid.get("CollectionType"), len(grid.findall("Grid[@GridType='Uniform']")))
            for grid in ElementTree.parse("ours & co.xdmf").iterfind("Domain/*")] == [
        ("Temporal", 2), ("Temporal", 2), ("Temporal", 1)]
    shown = shown_in("ours & co.xdmf")
    assert {name: entry[0] for name, entry in shown.items()} == {
        "/u": [0.5, 10], "/uv": [0.5, 10],
        "/early/mirror": [0.5], "/late/faces": [10], "/late/" + ODD_NAME: [10]}
    for name, (_, (x, y, z), values) in shown.items():
        i = (x - 1) / 0.5 + (0.5 if name == "/late/faces" else 0)
        expected = 100 * numpy.sqrt(z)[:, None, None] + 10 * ((y - 2) / 0.25)[:, None] + i
        numpy.testing.assert_allclose(values[..., 0] if values.ndim > 3 else values, expected)


def we_read_h5py_files() -> None:
    with h5py.File("other.h5", "w") as file:
        file["u"] = pattern()
    with h5py.File("theirs.h5", "w", userblock_size=512) as file:
        file["a/big"] = pattern().astype(">f4")
        file["soft"] = h5py.SoftLink("/a/big")
        file["plane"] = pattern()[2]
        file["complex"] = (pattern() + 1j * (pattern() + 0.25)).astype(">c8")
        file["transposed"] = pattern().T
        file["half"] = pattern().astype("f2")
        file["integers"] = pattern().astype("i8")
        file["newer"] = pattern()
        file["newer"].attrs["latcomm_version"] = 2
        file.create_dataset("gzip", data=pattern(), compression="gzip")
        file.create_dataset("unwritten", (4, 5, 6), "f8")
        file.attrs.update(step=7, huge=2**40, half=0.5, box=[1, 2, 3], title="\u00b5m",
                          fixed=numpy.bytes_("padded"))
    pattern().tofile("raw.bin")
    Path("cut.h5").write_bytes(Path("other.h5").read_bytes()[:-1])
    succeed(3, "--filter", "hdf5/reads")
    with h5py.File("theirs.h5") as file:
        same(file["gzip"], pattern(), "f8")
        same(file["plane"], pattern(), "f8")
        assert file.attrs["step"] == 8


def values_keep_their_sites() -> None:
    succeed(2, "--filter", "places/writes")
    succeed(3, "--filter", "places/reads")
    succeed(2, "--filter", "places/tells_boxes_of_one_parity_apart")
    with h5py.File("places.h5", "a") as file:
        file["evens"].attrs.clear()
        file["faces"].attrs.clear()
        del file["cells"].attrs["latcomm_step"]
        file["line"].attrs["latcomm_staggered"] = [0, 0]
        file["plane"].attrs["latcomm_start"] = [0] * 9
        file["wall"].attrs.update(file["line"].attrs, latcomm_staggered=0)
        file["odd_plane"].attrs["latcomm_parity"] = 3
    succeed(2, "--filter", "places/reads_edited")


def release_0_2_0_is_read() -> None:
    old = Path(__file__).with_name("places-0.2.0.h5")
    shutil.copy(old, "places.h5")
    succeed(2, "--filter", "places/reads")
    succeed(1, "--filter", "places/writes")
    with h5py.File(old) as before, h5py.File("places.h5") as now:
        assert list(before) == list(now)
        for name, dataset in before.items():
            same(now[name], dataset[()], dataset.dtype)
            for key, value in dataset.attrs.items():
                same(now[name].attrs[key], value, value.dtype)


def meshes_in_visit(path: str, state: int) -> List[Dict[str, str]]:
    """Each mesh's variables and their datasets, by the rules in VisIt's avtXdmfFileFormat.C."""
    grids = ElementTree.parse(path).findall("Domain/Grid")
    if grids[0].get("CollectionType") == "Temporal":
        grids = [grids[0].findall("Grid")[state]]
    meshes = []
    for grid in grids:
        assert grid.get("CollectionType") != "Spatial", "its children would be one mesh's domains"
        listed = [(str(attribute.get("Name")), str(attribute.findtext("DataItem")).split(":")[1])
                  for attribute in grid.iterfind("Attribute")
                  if attribute.get("AttributeType") != "Matrix"]
        assert len(dict(listed)) == len(listed)
        meshes += [dict(listed)] if listed else []
    return meshes


def visit_finds_each_mesh() -> None:
    succeed(2, "--filter", "scenes/times")
    cells = ["flow2", "p1", "stress4"]
    assert meshes_in_visit("snapshot1.xdmf", 0) == [
        {name: "/" + name for name in names} for names in (cells, ["edge1"], ["ay1"], ["ax1"])]
    for state, group in enumerate("cba"):
        assert meshes_in_visit("series.xdmf", state) == [
            {name: f"/{group}/{name}" for name in cells}]


def matrices_have_one_row() -> None:
    """Releases of the XDMF 2 reader differ in whether a matrix is the last axis or the last two."""
    succeed(2, "--filter", "scenes/components")
    items = ElementTree.parse("box.xdmf").findall(
        "Domain/Grid/Attribute[@AttributeType='Matrix']/DataItem")
    assert {item.attrib["Dimensions"].split()[-2] for item in items} == {"1"}


def xdmf_lies_beside_the_given_path() -> None:
    succeed(2, "--filter", "scenes/names")
    assert os.listdir(b"far") == [b"caf\xe9:1.dat"] and os.path.islink("near/link.h5")
    assert len(list(Path().glob("*.xdmf"))) == 1
    os.chdir("near")
    assert list(shown_in("link.xdmf")) == ["/v2"]


def views_follow_their_datasets() -> None:
    succeed(2, "--filter", "scenes/replaced_pairs")
    with h5py.File("pairs.h5") as file:
        assert list(file["latcomm_vectors"]) == ["a"]
        view = file["latcomm_vectors/a/grows"]
        same(view, numpy.dstack([file["a/grows"], numpy.zeros((3, 5))]), "f8")
        assert view.is_virtual
    subprocess.run(["h5dump", "pairs.h5"], stdout=subprocess.DEVNULL, check=True)


def latflow_writes_the_vortex() -> None:
    succeed(3, "taylor-green", "--size", "32", "--until", "0.001", "--hdf5", "flow.h5")
    shown = shown_in("flow.xdmf")
    times, (x, y, z), velocity = shown["/velocity"]
    z, y, x = numpy.meshgrid(z, y, x, indexing="ij")
    sin, cos = numpy.sin, numpy.cos
    expected = numpy.stack([sin(x) * cos(y) * cos(z), -cos(x) * sin(y) * cos(z), 0 * z], -1)
    numpy.testing.assert_allclose(velocity, expected, atol=0.01)
    pressure = (cos(2 * x) + cos(2 * y)) * (cos(2 * z) + 2) / 16
    numpy.testing.assert_allclose(shown["/pressure"][2], pressure, atol=0.01)
    assert times == [0.001] and h5py.File("flow.h5").attrs["flow"] == "taylor-green"

    succeed(2, "cavity", "--size", "8", "--until", "1", "--hdf5", "cavity.h5")
    _, (x, y, z), velocity = shown_in("cavity.xdmf")["/velocity"]
    assert list(x) == list(y) == [(i + 0.5) / 8 for i in range(8)] and list(z) == [0]
    assert velocity[0, -1, 4, 0] > 0.2 > velocity[0, 0, 4, 0]
    job = launch(1, "cavity", "--hdf5", "a.h5", "--checkpoint", "./a.h5")
    assert job.returncode != 0 and "must not end in" in job.stderr


globals()[case]()
