name: codecs
workload: compress
factors:
  codec: [zlib, bz2, lzma]
repeats: 3
