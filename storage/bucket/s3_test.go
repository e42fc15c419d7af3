package bucket

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// meddler stands between the client and a store.
type meddler func(w http.ResponseWriter, r *http.Request, store http.Handler)

func passOn(w http.ResponseWriter, r *http.Request, store http.Handler) { store.ServeHTTP(w, r) }

// openFake returns a bucket of a store in memory.
func openFake(t *testing.T, options string, meddle meddler) Bucket {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	backend := s3mem.New()
	must(t, backend.CreateBucket("archive"))
	store := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, store) }))
	t.Cleanup(server.Close)
	return open(t, "s3://archive/some/prefix/?endpoint="+server.URL+options)
}

func TestS3(t *testing.T) { checkContract(t, openFake(t, "", passOn)) }

func TestS3FollowsPagedLists(t *testing.T) {
	b := openFake(t, "", func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.URL.RawQuery += "&max-keys=2"
		store.ServeHTTP(w, r)
	})
	want := []string{"a", "b", "c", "d", "e"}
	for _, name := range want {
		must(t, b.Create(t.Context(), name, nil))
	}
	if got := names(t, b, ""); !slices.Equal(got, want) {
		t.Errorf("listed %q", got)
	}
}

func TestS3CreateKnowsItsOwnObjectAfterALostAnswer(t *testing.T) {
	var requests atomic.Int32
	b := openFake(t, "", func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			w = httptest.NewRecorder()
		}
		store.ServeHTTP(w, r)
	})
	must(t, b.Create(t.Context(), "head", []byte("mine")))
}

func TestS3ReadsAgainAfterABrokenBody(t *testing.T) {
	var reads atomic.Int32
	b := openFake(t, "", func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodGet && reads.Add(1) == 1 {
			w.Header().Set("Content-Length", "5")
			_, _ = w.Write([]byte("wh"))
			return
		}
		store.ServeHTTP(w, r)
	})
	must(t, b.Create(t.Context(), "object", []byte("whole")))
	if got, err := b.Get(t.Context(), "object", 0, ToEnd); string(got) != "whole" {
		t.Errorf("read %q: %v", got, err)
	}
}

func TestS3GivesUpOnASilentStore(t *testing.T) {
	b := openFake(t, "&timeout=50ms", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if strings.HasSuffix(r.URL.Path, "begun") {
			w.Header().Set("Content-Length", "5")
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	_, unanswered := b.Get(t.Context(), "object", 0, ToEnd)
	_, begun := b.Get(t.Context(), "begun", 0, ToEnd)
	_, listed := Entries(t.Context(), b, "")
	for _, err := range []error{unanswered, begun, listed, b.Create(t.Context(), "object", nil), b.Delete(t.Context(), "object")} {
		if err == nil || !strings.Contains(err.Error(), "s3://archive/some/prefix/") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPartsStayWithinTheLimitsOfS3(t *testing.T) {
	var total int64
	for part := range maxParts {
		if total += partBytes(part); partBytes(part) < 5<<20 || partBytes(part) > 5<<30 {
			t.Fatalf("part %d has %d bytes", part, partBytes(part))
		}
	}
	if total < 5<<40 {
		t.Errorf("an object can have only %d bytes", total)
	}
}
