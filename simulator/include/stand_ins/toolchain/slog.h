// Stand-in for the host's logging header, which some kernels include along with their host's
// helpers. Device code cannot call what it declares.
#pragma once
