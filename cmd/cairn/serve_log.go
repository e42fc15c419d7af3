package main

import (
	"errors"
	"io"
	"log/slog"
	"regexp"

	"github.com/spf13/pflag"

	"cairn/exec/session"
)

// logConfig is what a server logs, and how.
type logConfig struct {
	format string
	level  slog.Level
	// settings has the default of the slow-statement log, if one is given.
	settings []session.Assignment
}

func (c *logConfig) register(flags *pflag.FlagSet) {
	flags.StringVar(&c.format, "log-format", "text", "the `form` of the log on standard error: text or json")
	flags.TextVar(&c.level, "log-level", slog.LevelInfo, "the least `level` that is logged: debug, info, warn or error")
	flags.Func("log-min-duration-statement", "log statements that take at least this `duration`, such as 500ms (default none)", func(value string) error {
		c.settings = []session.Assignment{{Name: session.SlowStatementSetting, Value: value}}
		return c.settings[0].Check()
	})
}

func (c logConfig) newLogger(out io.Writer) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: c.level, ReplaceAttr: hideCredentials}
	switch c.format {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	default:
		return nil, errors.New("--log-format takes text or json")
	}
}

var urlCredentials = regexp.MustCompile(`://[^/\s:]*:\S*@`)

// hideCredentials takes the passwords out of URLs, which the errors of libraries may quote.
func hideCredentials(_ []string, attribute slog.Attr) slog.Attr {
	if text := attribute.Value.String(); urlCredentials.MatchString(text) {
		attribute.Value = slog.StringValue(urlCredentials.ReplaceAllLiteralString(text, "://<hidden>@"))
	}
	return attribute
}
