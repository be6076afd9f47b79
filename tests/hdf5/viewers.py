"""Opens the files of scenes.c in ParaView. Usage: viewers.py CASE MPIEXEC PROGRAM"""
# mypy: disable-error-code=import

import os
import re
from typing import Any, Dict, Iterator, List, Optional, Set

import numpy
from launcher import case, succeed
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

STAGGERED = {"ax1": (0.5, 0, 0), "ay1": (0, 0.5, 0)}
MOMENT = {"p1", "flow2", "stress4", "edge1", "ax1"}


def readers(*paths: str) -> List[Any]:
    files = [os.path.abspath(path) for path in paths]
    return [simple.XDMFReader(FileNames=files), simple.Xdmf3ReaderS(FileName=files),
            simple.Xdmf3ReaderT(FileName=files)]


def meshes(data: Any) -> Iterator[Any]:
    if not data.IsA("vtkCompositeDataSet"):
        yield data
        return
    walk = data.NewIterator()
    walk.InitTraversal()
    while not walk.IsDoneWithTraversal():
        yield walk.GetCurrentDataObject()
        walk.GoToNextItem()


def check_values(mesh: Any, name: str) -> None:
    """Each value must be that of the site at whose position the reader shows it."""
    points = numpy.array([mesh.GetPoint(i) for i in range(mesh.GetNumberOfPoints())])
    components = int(re.findall(r"\d+$", name)[0])
    sites = (points + STAGGERED.get(name, 0)) @ [1, 10, 100]
    expected = sites[:, None] + numpy.arange(components) / 16
    if re.fullmatch(r"[ilub]\d+", name):
        expected = 16 * expected % (256 if name[0] == "b" else 2**31)
    if components == 2:
        expected = numpy.column_stack([expected, 0 * sites])
    found = vtk_to_numpy(mesh.GetPointData().GetArray(name))
    numpy.testing.assert_array_equal(found.reshape(len(found), -1), expected, name)


def shown(reader: Any, time: Optional[float] = None) -> Set[str]:
    """Checks all that the reader shows, and gives the names."""
    print(reader.GetXMLName(), time, flush=True)
    reader.UpdatePipeline(time)
    names: List[str] = []
    for mesh in meshes(reader.GetClientSideObject().GetOutputDataObject(0)):
        arrays = mesh.GetPointData()
        own = [arrays.GetArrayName(i) for i in range(arrays.GetNumberOfArrays())]
        for name in own:
            check_values(mesh, name)
        vectors = [name for name in own if re.search(r"\D[23]$", name)]
        assert not vectors or arrays.GetVectors().GetName() == vectors[0]
        names += own
    assert len(names) == len(set(names)), names
    return set(names)


def times_of(reader: Any) -> List[float]:
    reader.UpdatePipelineInformation()
    return list(reader.GetProperty("TimestepValues"))


def shows_any_number_of_components() -> None:
    succeed(2, "--filter", "scenes/components")
    names = {f"d%{count}" for count in range(1, 13)}
    names |= {f"{stem}{count}" for stem in "filub" for count in range(1, 5)}
    for stem in "line", "sheet", "box", "cut":
        for reader in readers(stem + ".xdmf"):
            assert shown(reader) == names, stem


def shows_staggered_fields_at_each_time() -> None:
    succeed(2, "--filter", "scenes/times")
    series: Dict[float, Set[str]] = {0.5: MOMENT | {"ay1"}, 2: MOMENT, 10: MOMENT | {"ay1"}}
    for reader in readers("series.xdmf"):
        assert times_of(reader) == list(series)
        for time, names in series.items():
            assert shown(reader, time) == names | {"mask1"}
    for reader in readers("snapshot0.xdmf"):
        assert times_of(reader) == [2.5] and shown(reader, 2.5) == MOMENT
    for reader in readers("snapshot0.xdmf", "snapshot1.xdmf"):
        assert times_of(reader)[-2:] == [2.5, 3.5]  # Xdmf3ReaderT puts the files' numbers first
        assert shown(reader, 2.5) == MOMENT and shown(reader, 3.5) == MOMENT | {"ay1"}


def follows_links_and_utf8_names() -> None:
    succeed(2, "--filter", "scenes/names")
    for path in "near/link.xdmf", "caf\u00e9 \u20ac\U0001d70b & 5%.xdmf":
        for reader in readers(path):
            assert shown(reader) == {"v2"}


globals()[case]()
