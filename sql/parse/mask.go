package parse

import (
	"regexp"
	"strings"
)

// beforePassword has a group that ends where a password may begin: in a statement about a
// role, a user mapping or a server, in a connection string, or in a URL. It looks into strings
// and comments, and asks for no valid syntax, since a mistyped statement has secrets too.
var beforePassword = regexp.MustCompile(`(?is)(\b(?:create|alter)\b.*?\b(?:role|user|group|server|subscription)\b.*?\bpassword\b` +
	`|password\s*=)|(://[^/\s:]*:)[^\s']*(?:@|$)`)

// WithoutPasswords cuts SQL off where a password may follow.
func WithoutPasswords(sql string) string {
	if match := beforePassword.FindStringSubmatchIndex(sql); match != nil {
		return sql[:max(match[3], match[5])] + " <hidden>"
	}
	return sql
}

// WithoutValues returns SQL that is fit for a log: it has no password and no comment,
// and a ? for each string and number. It may be given just the start of a text.
func WithoutValues(sql string) string {
	var out strings.Builder
	l := lexer{sql: WithoutPasswords(sql)}
	for {
		previousEnd := l.end
		kind := l.next()
		if kind == endToken {
			return strings.TrimSpace(out.String())
		}
		if l.start > previousEnd {
			out.WriteByte(' ')
		}
		switch first := l.sql[l.start]; {
		case kind == invalidToken:
			return strings.TrimSpace(out.String() + "?")
		case kind == commentToken:
			out.WriteByte(' ')
		case kind < integerToken, kind == opaqueToken && (first == '"' || first == '$'):
			out.WriteString(l.text())
		default:
			out.WriteByte('?')
		}
	}
}
