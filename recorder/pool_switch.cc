// An empty library. PyTorch and MindSpore report each tensor of their pools to mstx only when an
// entry of LD_PRELOAD resolves to a file with this library's name.
