// Grid's CartesianCommunicator on latcomm: each row of the table in migrating.md, and a check of
// it.
#include <algorithm>
#include <complex>
#include <cstdio>
#include <latcomm.h>
#include <vector>

using Coordinate = std::vector<int>;
using Requests = std::vector<lat_request *>;

class Communicator {
public:
  static void Init(int *argc, char ***argv) {
    LAT_CHECK(lat_init_thread(argc, argv, MPI_THREAD_SERIALIZED));
    LAT_CHECK(lat_alloc_local(heap_bytes, &heap));
  }
  static void Finalize() {
    LAT_CHECK(lat_free_local(heap));
    LAT_CHECK(lat_finalize());
  }
  static int RankWorld() { return lat_world_rank(); }
  static int RankCount() { return lat_world_size(); }
  static void BarrierWorld() { LAT_CHECK(lat_world_barrier()); }
  static void BroadcastWorld(int root, void *data, size_t bytes) {
    LAT_CHECK(lat_world_broadcast(data, bytes, root));
  }

  explicit Communicator(const Coordinate &processors) {
    lat_grid_desc desc{};
    desc.ndims = static_cast<int>(processors.size());
    std::copy(processors.begin(), processors.end(), desc.ranks);
    std::fill_n(desc.periodic, desc.ndims, true);
    desc.reorder = true;
    LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
    find_heaps();
  }

  // The axes that the parent lacks come first.
  Communicator(const Coordinate &processors, const Communicator &parent, int &srank) {
    size_t extra = processors.size() - static_cast<size_t>(parent.Dimensions());
    LAT_CHECK(lat_grid_split(parent.grid, &processors[extra], &grid, &srank));
    for (; extra; extra--) {
      lat_grid *narrower = grid;
      LAT_CHECK(lat_grid_insert_axis(narrower, 0, true, &grid));
      LAT_CHECK(lat_grid_destroy(&narrower));
    }
    find_heaps();
  }

  Communicator(const Communicator &) = delete;
  Communicator &operator=(const Communicator &) = delete;
  ~Communicator() { LAT_CHECK(lat_grid_destroy(&grid)); }

  int ThisRank() const { return lat_grid_rank(grid); }
  int ProcessorCount() const { return lat_grid_size(grid); }
  int Dimensions() const { return lat_grid_ndims(grid); }
  int NodeCount() const { return lat_grid_node_count(grid); }
  bool IsBoss() const { return lat_grid_is_boss(grid); }
  static int BossRank() { return LAT_BOSS; }
  Coordinate ProcessorGrid() const { return for_each_axis(lat_grid_ranks); }
  Coordinate ThisProcessorCoor() const { return for_each_axis(lat_grid_coord); }
  void ShiftedRanks(int dim, int shift, int &source, int &dest) const {
    LAT_CHECK(lat_shifted_ranks(grid, dim, shift, &source, &dest));
  }
  int RankFromProcessorCoor(const Coordinate &coor) const {
    int rank = 0;
    LAT_CHECK(lat_grid_rank_at(grid, coor.data(), &rank));
    return rank;
  }
  void ProcessorCoorFromRank(int rank, Coordinate &coor) const {
    coor.resize(static_cast<size_t>(Dimensions()));
    LAT_CHECK(lat_grid_coords_of(grid, rank, coor.data()));
  }

  template <class T> void GlobalSum(T &value) { LAT_CHECK(lat_sum_one(grid, &value)); }
  template <class T> void GlobalMax(T &value) { LAT_CHECK(lat_reduce_one(grid, &value, LAT_MAX)); }
  template <class T> void GlobalXOR(T &value) { LAT_CHECK(lat_reduce_one(grid, &value, LAT_XOR)); }
  template <class T> void GlobalSumVector(T *values, size_t count) {
    LAT_CHECK(lat_global_sum(grid, values, count, LAT_TYPE_OF(values)));
  }
  template <class T> void GlobalSumP2P(T &object) {
    auto add = [](const void *lower, void *upper, size_t, void *) {
      *static_cast<T *>(upper) = *static_cast<const T *>(lower) + *static_cast<T *>(upper);
    };
    LAT_CHECK(lat_allreduce_with(grid, &object, 1, sizeof object, add, nullptr));
  }

  void Barrier() { LAT_CHECK(lat_barrier(grid)); }
  void Broadcast(int root, void *data, size_t bytes) {
    LAT_CHECK(lat_broadcast(grid, data, bytes, root));
  }
  void AllToAll(int dim, void *in, void *out, size_t words, size_t bytes) {
    LAT_CHECK(lat_all_to_all(grid, dim, in, out, words * bytes));
  }
  void AllToAll(void *in, void *out, size_t words, size_t bytes) {
    AllToAll(LAT_ALL_AXES, in, out, words, bytes);
  }

  void SendToRecvFrom(void *xmit, int dest, void *recv, int from, size_t bytes) {
    LAT_CHECK(lat_send_to_recv_from(grid, xmit, dest, recv, from, bytes, LAT_MAX_TAG));
  }
  void SendToRecvFromBegin(Requests &list, void *xmit, int dest, void *recv, int from, size_t bytes,
                           int dir) {
    list.push_back(nullptr);
    LAT_CHECK(lat_send_to_recv_from_begin(grid, xmit, dest, recv, from, bytes, dir, &list.back()));
  }
  static void CommsComplete(Requests &list) {
    LAT_CHECK(lat_send_to_recv_from_complete(list.data(), list.size()));
    list.clear();
  }

  // Gives the bytes that cross between nodes.
  size_t StencilSendToRecvFromBegin(Requests &list, void *xmit, int dest, bool do_xmit, void *recv,
                                    int from, bool do_recv, size_t xbytes, size_t rbytes, int dir) {
    if (do_recv) SendToRecvFromBegin(list, nullptr, MPI_PROC_NULL, recv, from, rbytes, dir);
    if (do_xmit) SendToRecvFromBegin(list, xmit, dest, nullptr, MPI_PROC_NULL, xbytes, dir);
    return (do_recv && !lat_grid_on_my_node(grid, from) ? rbytes : 0) +
           (do_xmit && !lat_grid_on_my_node(grid, dest) ? xbytes : 0);
  }
  static void StencilSendToRecvFromComplete(Requests &list) { CommsComplete(list); }
  void StencilBarrier() { ShmBarrier(); }

  void ShmBarrier() { LAT_CHECK(lat_node_barrier(grid)); }
  void ShmBufferFreeAll() { heap_used = 0; }
  void *ShmBufferMalloc(size_t bytes) {
    if (bytes > heap_bytes - heap_used) return nullptr;
    heap_used += bytes;
    return static_cast<char *>(heap) + heap_used - bytes;
  }
  void *ShmBuffer(int rank) const {
    void *address = nullptr;
    LAT_CHECK(lat_peer_address(grid, rank, heaps[static_cast<size_t>(rank)], &address));
    return address;
  }
  void *ShmBufferTranslate(int rank, void *local) const {
    char *base = static_cast<char *>(ShmBuffer(rank));
    return base ? base + (static_cast<char *>(local) - static_cast<char *>(heap)) : nullptr;
  }

private:
  void find_heaps() {
    uint64_t mine = 0;
    heaps.resize(static_cast<size_t>(ProcessorCount()));
    LAT_CHECK(lat_memory_ref(grid, heap, &mine));
    LAT_CHECK(lat_allgather(grid, &mine, 1, LAT_U64, heaps.data()));
  }

  Coordinate for_each_axis(int (*query)(const lat_grid *, int)) const {
    Coordinate values;
    for (int axis = 0; axis < Dimensions(); axis++) values.push_back(query(grid, axis));
    return values;
  }

  static constexpr size_t heap_bytes = 1 << 20;
  static void *heap; // one for all grids
  size_t heap_used = 0;
  std::vector<uint64_t> heaps;
  lat_grid *grid = nullptr;
};

void *Communicator::heap = nullptr;

static int failures = 0;
#define EXPECT(condition)                                                                          \
  (void)((condition) || (failures++, std::fprintf(stderr, "wrong: %s\n", #condition)))

static void check_geometry(Communicator &all) {
  int rank = all.ThisRank(), source = 0, dest = 0;
  Coordinate here = all.ThisProcessorCoor(), boss;
  EXPECT(all.ProcessorCount() == Communicator::RankCount());
  EXPECT(all.ProcessorGrid() == (Coordinate{2, 1, 2}));
  EXPECT(here == (Coordinate{rank / 2, 0, rank % 2}) && all.RankFromProcessorCoor(here) == rank);
  all.ProcessorCoorFromRank(Communicator::BossRank(), boss);
  EXPECT(all.IsBoss() == (here == boss));
  all.ShiftedRanks(0, 1, source, dest);
  EXPECT(source == (rank ^ 2) && dest == source);
}

static void check_collectives(Communicator &all) {
  int rank = all.ThisRank();
  std::complex<double> sum(1, rank), ordered = sum;
  std::complex<float> sums[2] = {{1, 0}, {0, 2}};
  float most = static_cast<float>(rank);
  uint64_t bits = UINT64_C(1) << rank;
  all.GlobalSum(sum);
  all.GlobalSumP2P(ordered);
  all.GlobalSumVector(sums, 2);
  all.GlobalMax(most);
  all.GlobalXOR(bits);
  EXPECT(sum == std::complex<double>(4, 6) && ordered == sum && sums[1].imag() == 8);
  EXPECT(most == 3 && bits == 15);

  int in[4] = {10 * rank, 10 * rank + 1, 10 * rank + 2, 10 * rank + 3}, out[4] = {};
  all.AllToAll(in, out, 1, sizeof(int));
  EXPECT(out[3] == 30 + rank);
  all.AllToAll(2, in, out, 2, sizeof(int));
  EXPECT(out[3] == 10 * (rank | 1) + 2 * (rank % 2) + 1);
  all.Broadcast(2, in, sizeof in);
  all.Barrier();
  EXPECT(in[1] == 21);
}

// Between the two ranks of the grid's last axis.
static void check_messages(Communicator &grid) {
  int rank = grid.ThisRank(), peer = rank ^ 1;
  grid.ShmBufferFreeAll();
  int *sent = static_cast<int *>(grid.ShmBufferMalloc(2 * sizeof(int)));
  int *received = static_cast<int *>(grid.ShmBufferMalloc(5 * sizeof(int)));
  sent[0] = rank;
  sent[1] = 10 + rank;
  std::fill_n(received, 5, -1);
  Requests list;
  grid.SendToRecvFrom(sent, peer, received, peer, sizeof(int));
  grid.SendToRecvFromBegin(list, sent + 1, peer, received + 1, peer, sizeof(int), 0);
  Communicator::CommsComplete(list);
  size_t off_node = grid.StencilSendToRecvFromBegin(list, sent, peer, rank % 2, received + 2, peer,
                                                    peer % 2, 2 * sizeof(int), 2 * sizeof(int), 1);
  Communicator::StencilSendToRecvFromComplete(list);
  EXPECT(received[0] == peer && received[1] == 10 + peer && off_node == 0);
  EXPECT(received[3] == (peer % 2 ? 10 + peer : -1));

  int *theirs = static_cast<int *>(grid.ShmBufferTranslate(peer, received + 4));
  EXPECT(theirs);
  if (theirs) *theirs = rank;
  grid.StencilBarrier();
  EXPECT(received[4] == peer);
}

int main(int argc, char **argv) {
  Communicator::Init(&argc, &argv);
  int root = Communicator::RankWorld();
  Communicator::BroadcastWorld(3, &root, sizeof root);
  Communicator::BarrierWorld();
  EXPECT(root == 3);
  {
    Communicator all({2, 1, 2});
    EXPECT(all.NodeCount() == 1);
    check_geometry(all);
    check_collectives(all);
    check_messages(all);

    int srank = -1;
    Communicator part({1, 1, 1, 2}, all, srank);
    EXPECT(srank == all.ThisRank() / 2);
    EXPECT(part.ThisProcessorCoor() == (Coordinate{0, 0, 0, all.ThisRank() % 2}));
    check_messages(part);
  }
  Communicator::Finalize();
  return failures != 0;
}
