package main

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// certificateFiles is the server's certificate. Its files are read for each handshake, which
// costs far less than the handshake does, so a renewal needs neither a signal nor a watcher.
type certificateFiles struct {
	certPath, keyPath string
	logger            *slog.Logger

	mu     sync.Mutex
	loaded *tls.Certificate
	// seen is a hash of what the files last held, whether or not it could be used.
	seen [sha256.Size]byte
}

// openCertificate returns nil if TLS is not asked for.
func (c serverConfig) openCertificate(logger *slog.Logger) (*certificateFiles, error) {
	if (c.tlsCert == "") != (c.tlsKey == "") {
		return nil, errors.New("--tls-cert and --tls-key must be given together")
	}
	if c.tlsCert == "" {
		return nil, nil
	}
	files := &certificateFiles{certPath: c.tlsCert, keyPath: c.tlsKey, logger: logger}
	if err := files.load(); err != nil {
		return nil, fmt.Errorf("could not load the TLS certificate %q with the key %q: %w", c.tlsCert, c.tlsKey, err)
	}
	return files, nil
}

// current returns the latest certificate that could be used.
func (f *certificateFiles) current() *tls.Certificate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.load(); err != nil {
		f.logger.Error("could not load the TLS certificate, and kept the old one", "file", f.certPath, "error", err)
	}
	return f.loaded
}

// load reports a fault once, and not again until the files change.
func (f *certificateFiles) load() error {
	cert, certErr := os.ReadFile(f.certPath)
	key, keyErr := os.ReadFile(f.keyPath)
	content := sha256.Sum256(slices.Concat(cert, key))
	if content == f.seen {
		return nil
	}
	f.seen = content
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return cmp.Or(certErr, keyErr, err)
	}
	f.loaded = &pair
	f.logger.Info("loaded the TLS certificate", "file", f.certPath, "expires", pair.Leaf.NotAfter)
	if time.Now().After(pair.Leaf.NotAfter) {
		f.logger.Warn("the TLS certificate has expired", "file", f.certPath)
	}
	if info, err := os.Stat(f.keyPath); err == nil && info.Mode().Perm()&0o007 != 0 {
		f.logger.Warn("the TLS key is open to other users; run chmod 600 on it", "file", f.keyPath)
	}
	return nil
}

// reloadOnHangup has SIGHUP read the files at once, until stopped is closed.
func (f *certificateFiles) reloadOnHangup(stopped <-chan struct{}) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		defer signal.Stop(hangups)
		for {
			select {
			case <-hangups:
				f.current()
			case <-stopped:
				return
			}
		}
	}()
}
