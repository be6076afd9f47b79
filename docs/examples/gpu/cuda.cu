// A device for CUDA, and a halo on it. Exits with 77 where there is no GPU.
#include <latcomm.h>
#include <latcomm/device_kernel.h>

#include <algorithm>

static lat_status status_of(cudaError_t error) {
  if (error == cudaSuccess) return LAT_OK;
  lat_set_last_error(cudaGetErrorString(error));
  return LAT_ERR_DEVICE;
}

static __global__ void run_copies(lat_launch launch) {
  int64_t first = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  for (int64_t i = first; i < launch.elements; i += (int64_t)gridDim.x * blockDim.x)
    lat_launch_element(&launch, i);
}

static lat_status launch(void *stream, const lat_launch *work) {
  unsigned blocks = (unsigned)std::min<int64_t>((work->elements + 255) / 256, 1 << 20);
  run_copies<<<blocks, 256, 0, (cudaStream_t)stream>>>(*work);
  cudaError_t error = cudaGetLastError();
  return status_of(error ? error : cudaStreamSynchronize((cudaStream_t)stream));
}

static lat_status copy(void *stream, void *to, const void *from, size_t bytes) {
  cudaError_t error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, (cudaStream_t)stream);
  return status_of(error ? error : cudaStreamSynchronize((cudaStream_t)stream));
}

// On the calling thread's current GPU. Its work follows whatever is already in the stream.
static lat_status make_cuda_device(cudaStream_t stream, lat_device **device) {
  lat_device_desc desc = {};
  desc.context = stream;
  desc.kind = LAT_DEVICE_CUDA;
  desc.launch = launch;
  desc.copy_to_device = desc.copy_to_host = copy;
  desc.allocate = [](void *, size_t bytes) -> void * {
    void *memory = nullptr;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
  };
  desc.deallocate = [](void *, void *memory) { cudaFree(memory); };
  desc.allocate_host = [](void *, size_t bytes) -> void * {
    void *memory = nullptr;
    return cudaMallocHost(&memory, bytes) == cudaSuccess ? memory : nullptr;
  };
  desc.deallocate_host = [](void *, void *memory) { cudaFreeHost(memory); };
  return lat_device_create(&desc, device);
}

// Each rank has one site of a ring, which holds its rank.
static bool ghosts_hold_the_neighbours(lat_grid *grid, lat_device *device) {
  int rank = lat_grid_rank(grid), size = lat_grid_size(grid);
  lat_domain_desc sites = {};
  sites.extent[0] = size;
  lat_domain *domain = nullptr;
  LAT_CHECK(lat_domain_create(grid, &sites, &domain));
  lat_field_desc layout = {};
  layout.type = LAT_I32;
  layout.ghost_low[0] = layout.ghost_high[0] = 1;
  layout.device = device;
  lat_field *field = nullptr;
  LAT_CHECK(lat_field_create(domain, &layout, &field));
  lat_halo_desc plan = {};
  plan.fields = &field;
  plan.field_count = 1;
  lat_halo *halo = nullptr;
  LAT_CHECK(lat_halo_create(&plan, &halo));

  int *site = (int *)lat_field_origin(field), got[3];
  LAT_CHECK(copy(nullptr, site, &rank, sizeof rank));
  LAT_CHECK(lat_halo_exchange(halo));
  LAT_CHECK(copy(nullptr, got, site - 1, sizeof got));

  LAT_CHECK(lat_halo_destroy(&halo));
  LAT_CHECK(lat_field_destroy(&field));
  LAT_CHECK(lat_domain_destroy(&domain));
  return got[0] == (rank + size - 1) % size && got[2] == (rank + 1) % size;
}

int main(int argc, char **argv) {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || !gpus) return 77;
  MPI_Init(&argc, &argv);
  lat_grid_desc ring = {};
  ring.ndims = 1;
  ring.periodic[0] = true;
  lat_grid *grid = nullptr;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &ring, &grid));
  LAT_CHECK(status_of(cudaSetDevice(lat_grid_node_rank(grid) % gpus)));
  lat_device *device = nullptr;
  LAT_CHECK(make_cuda_device(nullptr, &device));
  bool right = ghosts_hold_the_neighbours(grid, device);
  LAT_CHECK(lat_device_destroy(&device));
  LAT_CHECK(lat_grid_destroy(&grid));
  MPI_Finalize();
  return right ? 0 : 1;
}
