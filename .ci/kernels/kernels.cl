// Ten GPU kernels, written against Clang's builtins so that they need no device library.
#define LANE __builtin_amdgcn_workitem_id_x()
#define ROW __builtin_amdgcn_workitem_id_y()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define ID (GROUP * 256 + LANE)

static void meet(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel void scale_and_add(global float *restrict y, global const float *restrict x, float a, uint n, uint stride) {
  for (uint i = ID; i < n; i += stride) y[i] = a * x[i] + y[i];
}

kernel void reduce(global const int *in, global int *out, uint n) {
  local int part[256];
  part[LANE] = ID < n ? in[ID] : 0;
  for (uint half_size = 128; half_size; half_size /= 2) {
    meet();
    if (LANE < half_size) part[LANE] += part[LANE + half_size];
  }
  if (LANE == 0) out[GROUP] = part[0];
}

kernel void multiply_tiles(global const float *a, global const float *b, global float *c, int n) {
  local float left[16][16], right[16][16];
  int row = __builtin_amdgcn_workgroup_id_y() * 16 + ROW, column = GROUP * 16 + LANE;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[ROW][LANE] = a[row * n + start + LANE];
    right[ROW][LANE] = b[(start + ROW) * n + column];
    meet();
    for (int k = 0; k < 16; k++) sum += left[ROW][k] * right[k][LANE];
    meet();
  }
  c[row * n + column] = sum;
}

kernel void prefix_sums(global uint *data) {
  local uint sums[256];
  sums[LANE] = data[ID];
  for (uint step = 1; step < 256; step *= 2) {
    meet();
    uint before = LANE >= step ? sums[LANE - step] : 0;
    meet();
    sums[LANE] += before;
  }
  data[ID] = sums[LANE];
}

kernel void histogram(global const uchar *bytes, global uint *counts, uint n, uint stride) {
  local uint own[256];
  own[LANE] = 0;
  meet();
  for (uint i = ID; i < n; i += stride) __sync_fetch_and_add(&own[bytes[i]], 1);
  meet();
  __sync_fetch_and_add(&counts[LANE], own[LANE]);
}

static int within(int x, int size) { return x < 0 ? 0 : x >= size ? size - 1 : x; }

kernel void median(global const uchar *in, global uchar *out, int width, int height) {
  int x = ID, y = __builtin_amdgcn_workgroup_id_y();
  uchar window[9];
  for (int i = 0; i < 9; i++) window[i] = in[within(y + i / 3 - 1, height) * width + within(x + i % 3 - 1, width)];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++)
      if (window[j] < window[i]) {
        uchar lower = window[j];
        window[j] = window[i];
        window[i] = lower;
      }
  out[y * width + x] = window[4];
}

typedef struct { float x, y, z, mass; } Body;

static Body pull(Body on, Body by, Body sum) {
  float x = by.x - on.x, y = by.y - on.y, z = by.z - on.z;
  float inverse = __builtin_amdgcn_rsqf(x * x + y * y + z * z + 0.01f), force = by.mass * inverse * inverse * inverse;
  return (Body){sum.x + x * force, sum.y + y * force, sum.z + z * force, 0};
}

kernel void attract(global const Body *bodies, global Body *forces, int n) {
  Body own = bodies[ID], sum = {0};
  for (int i = 0; i < n; i++) sum = pull(own, bodies[i], sum);
  forces[ID] = sum;
}

typedef struct { float left, top, step; int width, limit; } View;

kernel void escape_times(global int *out, View view) {
  float a = view.left + ID % view.width * view.step, b = view.top + ID / view.width * view.step, x = 0, y = 0;
  int time = 0;
  for (; time < view.limit && x * x + y * y < 4; time++) {
    float next = x * x - y * y + a;
    y = 2 * x * y + b;
    x = next;
  }
  out[ID] = time;
}

static void stir(uint *s, int a, int b, int c, int d) {
  const int turns[] = {16, 12, 8, 7};
  for (int i = 0; i < 4; i += 2) {
    s[a] += s[b];
    s[d] = __builtin_rotateleft32(s[d] ^ s[a], turns[i]);
    s[c] += s[d];
    s[b] = __builtin_rotateleft32(s[b] ^ s[c], turns[i + 1]);
  }
}

kernel void key_stream(global const uint *key, global uint *out, int rounds) {
  uint state[16];
  for (int i = 0; i < 16; i++) state[i] = key[i] + (i == 12 ? ID : 0);
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < 4; i++) stir(state, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++) stir(state, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) out[ID * 16 + i] = state[i] + key[i];
}

kernel void sparse_product(global const int *starts, global const int *columns, global const double *values,
                           global const double *x, global double *y, int rows) {
  int row = ID;
  if (row >= rows) return;
  double sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
