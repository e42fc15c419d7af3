//go:build !remote

package remote_test

import (
	"testing"

	"cairn/compat/clients/cairntest"
)

// startSource starts the server that foreign tables read, and returns its address.
// It is another Cairn, unless the build tag remote asks for PostgreSQL.
func startSource(t *testing.T) string { return cairntest.Start(t).Addr }
