//go:build remote

package remote_test

import (
	"testing"

	"cairn/compat/clients/cairntest"
)

// startSource starts a real PostgreSQL, and returns its address. No answer may depend on
// how it is set up.
func startSource(t *testing.T) string {
	return cairntest.StartPostgres(t, "timezone=Asia/Tokyo", "datestyle=SQL,DMY", "intervalstyle=sql_standard")
}
