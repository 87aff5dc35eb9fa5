package adapter

import (
	"log/slog"
	"os"

	"golang.org/x/term"

	"restmcp/config"
)

type logs struct {
	general *slog.Logger
	audit   *slog.Logger // nil if log.audit is off
}

// newLogs gives audit lines their own level, as log.level is about faults and
// must not silence them.
func newLogs(settings config.Log, given *slog.Logger) logs {
	atLevel := func(level slog.Level) *slog.Logger {
		options := &slog.HandlerOptions{Level: level}
		switch {
		case given != nil:
			return given
		case settings.Format == "text", settings.Format == "auto" && term.IsTerminal(int(os.Stderr.Fd())):
			return slog.New(slog.NewTextHandler(os.Stderr, options))
		default:
			return slog.New(slog.NewJSONHandler(os.Stderr, options))
		}
	}
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.Level)) // The config is checked.
	l := logs{general: atLevel(level)}
	if settings.Audit {
		l.audit = atLevel(slog.LevelInfo)
	}
	return l
}
