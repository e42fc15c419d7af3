package pgcatalog

// Server tells what is not in the catalog: the state of the server, and of the session
// that asks.
type Server interface {
	// Size is about how many rows one table of storage has, and its space on disk.
	Size(id uint32) (rows, bytes int64)
}
