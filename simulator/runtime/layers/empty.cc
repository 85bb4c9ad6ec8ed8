// The source of a library that only brings in others.
