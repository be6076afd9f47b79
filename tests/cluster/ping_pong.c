/* Prints the shortest time, in whole microseconds, for a message to go from rank 0 to the last rank
 * and back. */
#include <mpi.h>
#include <stdio.h>

enum { TRIPS = 20 };

int main(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double shortest = 0;
  for (int trip = 0; trip < TRIPS; trip++) {
    double start = MPI_Wtime();
    if (rank == 0) {
      MPI_Send(NULL, 0, MPI_BYTE, ranks - 1, 0, MPI_COMM_WORLD);
      MPI_Recv(NULL, 0, MPI_BYTE, ranks - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == ranks - 1) {
      MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    double time = MPI_Wtime() - start;
    if (trip == 0 || time < shortest) shortest = time;
  }
  if (rank == 0) printf("%.0f\n", shortest * 1e6);
  MPI_Finalize();
  return 0;
}
