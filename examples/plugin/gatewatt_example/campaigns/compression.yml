# What each codec costs, and saves, as a message grows.
workload: compress
factors:
  codec: [zlib, bz2, lzma]
  readings: [1, 10, 100, 1000]
