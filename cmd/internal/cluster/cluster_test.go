//go:build cluster

package cluster

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// TestCluster runs its parts in turn, since some break the store that they share.
func TestCluster(t *testing.T) {
	s := startStore(t)
	t.Run("LargerThanTheCache", largerThanTheCache)
	t.Run("Replicas", replicasUnderLoad)
	t.Run("WriterKilled", s.writerKilled)
	t.Run("StoreKilled", s.storeKilled)
}

func largerThanTheCache(t *testing.T) {
	local := startServer(t, newDir(t)).load(*rows)
	cache := "--object-cache=" + strconv.Itoa(int(local.number("SELECT pg_relation_size('"+shape.Table+"')"))/5>>10) + "kB"
	writer := startWriter(t, newDir(t), location("large"), cache).load(*rows)
	writer.settle()
	writer.chill()
	replica := startReplica(t, location("large"), cache)

	statements := []string{digest}
	for _, report := range shape.Reports {
		statements = append(statements, report.SQL)
	}
	statements = append(statements, samples(shape.Latest, 100)...)
	statements = append(statements, samples(shape.Prefix, 50)...)
	statements = append(statements, samples(shape.Secondary+" ORDER BY 1, 2, 3", 50)...)
	var largest int64
	for _, sql := range statements {
		want := local.query(sql)
		must(t, errors.Join(writer.answers(sql, want), replica.answers(sql, want)))
		largest = max(largest, writer.folderBytes(), replica.folderBytes())
	}
	t.Logf("with %s the folder took at most %d bytes, and the local one %d", cache, largest, local.folderBytes())
	if largest >= local.folderBytes()/4 || writer.metric("object_reads_total") == 0 {
		t.Error("the pages have not moved out")
	}

	for _, sql := range []string{
		"UPDATE " + shape.Table + " SET amount__c = -amount__c WHERE email__c LIKE 'user77%'",
		"DELETE FROM " + shape.Table + " WHERE field__c = 'Type' AND amount__c < 100",
	} {
		must(t, writer.answers(sql, local.query(sql)))
	}
	want := local.query(digest)
	must(t, writer.answers(digest, want))
	replica.catchUp()
	must(t, replica.answers(digest, want))
}

// emptyBytes is room for the catalog and a few checkpoints.
const emptyBytes = 128 << 10

// expectNoOrphan drops the tables, after which whatever is left was never the writer's to forget.
func (s *store) expectNoOrphan(t *testing.T, writer *server, prefix, tables string) {
	writer.query("DROP TABLE " + tables)
	eventually(t, func() error { return s.holdsAtMost(t, prefix, emptyBytes) })
}

// writerKilled kills it once the store has a whole object that no checkpoint names, and
// again once it has one part of a larger.
func (s *store) writerKilled(t *testing.T) {
	gateway, err := url.Parse(s.endpoint())
	must(t, err)
	var awaited atomic.Pointer[string]
	uploaded, proxy := make(chan struct{}), httputil.NewSingleHostReverseProxy(gateway)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		request, mark := response.Request, awaited.Load()
		if mark != nil && request.Method == http.MethodPut && strings.Contains(request.URL.String(), *mark) && awaited.CompareAndSwap(mark, nil) {
			uploaded <- struct{}{}
			<-request.Context().Done()
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)

	writer := startWriter(t, newDir(t), location("killed")+"?endpoint="+front.URL)
	writer.query("CREATE TABLE blob__b (id int PRIMARY KEY, body text)")
	const blobs = "SELECT count(*), md5(string_agg(md5(body), '' ORDER BY id)) FROM blob__b"
	var want string
	for _, upload := range []struct{ mark, ids string }{{"/objects/", "1, 5000"}, {"partNumber=", "5001, 250000"}} {
		writer.query("BEGIN; INSERT INTO blob__b SELECT g, encode(sha512(g::text::bytea), 'hex') FROM generate_series(" + upload.ids + ") g")
		want = writer.query(blobs)
		awaited.Store(&upload.mark)
		writer.query("COMMIT")
		eventually(t, func() error {
			select {
			case <-uploaded:
				return nil
			default:
				return errors.New("no request has had " + upload.mark)
			}
		})
		writer.kill()
		writer.start()
		must(t, writer.answers(blobs, want))
	}
	writer.settle()
	replica := startReplica(t, location("killed"))
	must(t, replica.answers(blobs, want))
	replica.stop()
	s.expectNoOrphan(t, writer, "killed", "blob__b")
}

func (s *store) storeKilled(t *testing.T) {
	place := location("outage") + "?timeout=6s"
	writer := startWriter(t, newDir(t), place).load(*rows / 5)
	writer.query("CREATE TABLE note (id int PRIMARY KEY)")
	want := writer.query(digest)
	writer.settle()
	writer.chill()
	spared, cutOff := startReplica(t, place), startReplica(t, place)

	s.volumes[0].kill()
	for _, reader := range []*server{writer, spared} {
		before := reader.metric("object_reads_total")
		if must(t, reader.answers(digest, want)); reader.metric("object_reads_total") == before {
			t.Error("the table was not read from the store")
		}
	}
	writer.query("INSERT INTO note VALUES (1)")
	s.volumes[0].start()
	s.awaitWrites(t)

	s.gateway.kill()
	writer.query("INSERT INTO note SELECT generate_series(2, 100000)")
	must(t, errors.Join(writer.answers(digest, want), spared.answers(digest, want)))
	if err := cutOff.answers(digest, want); err == nil || !strings.Contains(err.Error(), location("outage")) || !strings.Contains(err.Error(), "58030") {
		t.Errorf("a read that needs the store gave %v", err)
	}
	s.gateway.start()
	for _, replica := range []*server{spared, cutOff} {
		replica.catchUp()
		must(t, errors.Join(replica.answers("SELECT count(*) FROM note", "100000"), replica.answers(digest, want)))
	}
	s.expectNoOrphan(t, writer, "outage", "note, "+shape.Table)
}
