"""The recipe for Spack 1.0 or later. It builds the checkout that it lies in."""

from pathlib import Path
from typing import List  # Spack runs on Python 3.6, which has no list[str]

from spack.package import depends_on, license, variant, version  # type: ignore[import]
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]


class Latcomm(CMakePackage):  # type: ignore[misc]  # Spack comes without types
    """A Cartesian lattice communicator for stencil codes."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("shared", default=True, description="Build a shared library")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("qmp", default=False, description="Build a library that stands in for QMP")
    variant("numa", default=True, description="Place shared memory with libnuma")
    variant("openmp", default=True, description="Build latbench with OpenMP")
    variant("otf2", default=False, description="Write OTF2 traces")
    variant("hdf5", default=False, description="Read and write HDF5 files")
    variant("programs", default=False, description="Build latbench, latqcd and latflow")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("numactl", when="+numa")
    depends_on("otf2@3:", when="+otf2")
    depends_on("hdf5@1.10.2:", when="+hdf5")
    depends_on("fftw", when="+programs")
    depends_on("zlib-api", when="+programs")

    def cmake_args(self) -> List[str]:
        mpi = self.spec["mpi"]
        paths = [self.define("MPI_C_COMPILER", mpi.mpicc)]
        if self.spec.satisfies("+fortran"):
            paths.append(self.define("MPI_Fortran_COMPILER", mpi.mpifc))
        if self.spec.satisfies("+hdf5"):
            paths.append(self.define("HDF5_ROOT", self.spec["hdf5"].prefix))
        return [
            *paths,
            self.define("LATCOMM_PETSC", False),  # or latbench might link the system's
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("LATCOMM_FORTRAN", "fortran"),
            self.define_from_variant("LATCOMM_QMP", "qmp"),
            self.define_from_variant("LATCOMM_NUMA", "numa"),
            self.define_from_variant("LATCOMM_OPENMP", "openmp"),
            self.define_from_variant("LATCOMM_OTF2", "otf2"),
            self.define_from_variant("LATCOMM_HDF5", "hdf5"),
            self.define_from_variant("LATCOMM_BUILD_PROGRAMS", "programs"),
        ]
