/* What all models share. Memory is sequentially consistent here: tests/threads checks the orders.
 * A polling loop is a guard that blocks, so that a deadlock is an invalid end state. */

byte mutation; /* one of a model's WITHOUT_ numbers, or 0 */

inline read_mutation() {
  c_code { now.mutation = atoi(getenv("MUTATION")); }
}
