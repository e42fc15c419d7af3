package store

import "cairn/catalog"

// extensionKey is in no schema, so it meets no other record of the database.
func (c *Connection) extensionKey() recordKey {
	return recordKey{space: space(c.database.oid), name: catalog.PostgresWrapper}
}

// LockExtension keeps others from changing the extension, installed or not, and its
// servers until the transaction ends.
func (e Editor) LockExtension() error {
	return objects.lock(e.ctx, e.tx, e.conn.extensionKey(), exclusive)
}

// ReplaceExtension stores the extension, which is locked, or removes it for nil.
func (e Editor) ReplaceExtension(next *catalog.Extension) error {
	if next == nil {
		return objects.delete(e.tx, e.conn.extensionKey())
	}
	return objects.put(e.tx, e.conn.extensionKey(), objectRecord{Extension: next})
}
