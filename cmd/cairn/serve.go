package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cairn/exec/session"
	"cairn/wire"
)

const (
	passwordVariable = "CAIRN_PASSWORD"
	// shutdownTimeout is how long cancelled statements get to end.
	shutdownTimeout = 30 * time.Second
)

// serverConfig is all that a server is started with.
type serverConfig struct {
	dataDir, listen string
	// password is for the superuser of a new data folder. If it is empty, one is made up.
	password       string
	cache          byteSize
	maxConnections int
	allowCleartext bool
}

func newServeCommand() *cobra.Command {
	var config serverConfig
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until SIGTERM or SIGINT.

The first start creates the database "postgres" and the superuser "postgres".
Its password is $` + passwordVariable + `, or else a random one, which is kept in the
file "` + passwordFile + `" in the data folder.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if config.maxConnections < 1 {
				return errors.New("--max-connections must be at least 1")
			}
			config.password = os.Getenv(passwordVariable)
			return serve(command.Context(), config, slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil)))
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.dataDir, "data", "./cairn-data", "the data `folder`, created if it is missing")
	flags.StringVar(&config.listen, "listen", "127.0.0.1:5433", "the `host:port` to listen on")
	flags.Var(&config.cache, "cache", "memory for cached data, such as 512MB or 4GB (default a quarter of the machine's)")
	flags.IntVar(&config.maxConnections, "max-connections", session.DefaultMaxConnections, "the most sessions open at once")
	flags.BoolVar(&config.allowCleartext, "allow-cleartext", false, "listen beyond loopback, although traffic is not encrypted")
	return command
}

func serve(ctx context.Context, config serverConfig, logger *slog.Logger) error {
	preferHugePages(min(config.cacheBytes(), machineMemoryBytes()/2))
	server, err := config.start(logger)
	if err != nil {
		return err
	}
	logger.Info("listening", "address", server.Addr, "data", config.dataDir)
	select {
	case <-ctx.Done():
	case <-server.stopped:
	}
	logger.Info("shutting down")
	if err := server.Stop(); err != nil {
		return err
	}
	logger.Info("stopped")
	return nil
}

// runningServer is a server that accepts connections at Addr.
type runningServer struct {
	Addr   string
	engine *session.Engine
	server *wire.Server
	// stopped is closed when it no longer accepts any, with serveErr as the reason.
	stopped  chan struct{}
	serveErr error
}

// startServer starts a server with the default limits.
func startServer(dataDir, listen, password string, logger *slog.Logger) (*runningServer, error) {
	return serverConfig{dataDir: dataDir, listen: listen, password: password}.start(logger)
}

func (c serverConfig) start(logger *slog.Logger) (*runningServer, error) {
	// The port comes first, so that a start that fails for it creates nothing.
	listener, err := c.openListener()
	if err != nil {
		return nil, err
	}
	engine, err := c.openEngine(logger)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &runningServer{
		Addr: listener.Addr().String(), engine: engine, server: wire.NewServer(engine, logger), stopped: make(chan struct{}),
	}
	go paceCollector(engine.DB().CachedBytes, s.stopped)
	go func() {
		s.serveErr = s.server.Serve(listener)
		close(s.stopped)
	}()
	return s, nil
}

// address returns where to listen, if that is allowed.
func (c serverConfig) address() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", c.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:5433: %w", err)
	}
	if !address.IP.IsLoopback() && !c.allowCleartext {
		return nil, fmt.Errorf("cannot listen on %s: there is no TLS, so queries and data would cross the network "+
			"unencrypted; listen on 127.0.0.1, or pass --allow-cleartext", c.listen)
	}
	return address, nil
}

func (c serverConfig) openListener() (net.Listener, error) {
	address, err := c.address()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("could not listen on %s: the port is already in use; choose another with --listen", c.listen)
	}
	if err != nil {
		return nil, fmt.Errorf("could not listen on %s: %w", c.listen, err)
	}
	return listener, nil
}

func (c serverConfig) cacheBytes() int64 { return cmp.Or(int64(c.cache), machineMemoryBytes()/4) }

func (c serverConfig) openEngine(logger *slog.Logger) (*session.Engine, error) {
	if err := restrictToOwner(c.dataDir, logger); err != nil {
		return nil, err
	}
	return session.Open(c.dataDir, session.Options{
		CacheBytes:     c.cacheBytes(),
		Logger:         logger,
		Password:       c.password,
		NewPassword:    func() (string, error) { return newPassword(c.dataDir, logger) },
		MaxConnections: c.maxConnections,
		Cores:          cores(),
	})
}

// cores returns how many cores the server may use, and lets Go run one thread more.
// The thread that syncs the commit log keeps its place among those that Go runs
// until the runtime notices that it waits, which is most of a fast sync.
var cores = sync.OnceValue(func() int { return runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

// Stop ends every connection and closes the data folder.
func (s *runningServer) Stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if err := s.server.Shutdown(ctx); err != nil {
		// Storage cannot be closed under them. The next start recovers it.
		return fmt.Errorf("statements were still running after %s", shutdownTimeout)
	}
	<-s.stopped
	return errors.Join(s.serveErr, s.engine.Close())
}
