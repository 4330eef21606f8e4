package text

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
)

const malformedURL expr.Outcome = "INVALID_URL"

func init() {
	expr.Register(
		expr.Function{Name: "parse_url", Signature: "string, string -> string", Fails: expr.InANSI, Bind: bindParseURL},
		expr.Function{Name: "parse_url", Signature: "string, string, string -> string", Bind: bindParameter,
			Fails: func(call *substrait.Call) bool {
				return expr.InANSI(call) || whenUnsupported(bindParameter)(call)
			}},
	)
	expr.DeclareOptions("mode", "parse_url")
}

// uri holds the components of a URL as java.net.URI finds them, without percent-decoding. A missing component is nil,
// whereas an empty one is an empty non-nil slice.
type uri struct {
	scheme, authority, path, file, query, fragment []byte
}

var uriParts = map[string]func(u uri) ([]byte, expr.Outcome){
	"PROTOCOL":  func(u uri) ([]byte, expr.Outcome) { return orNull(u.scheme) },
	"AUTHORITY": func(u uri) ([]byte, expr.Outcome) { return orNull(u.authority) },
	"PATH":      func(u uri) ([]byte, expr.Outcome) { return orNull(u.path) },
	"FILE":      func(u uri) ([]byte, expr.Outcome) { return orNull(u.file) },
	"QUERY":     func(u uri) ([]byte, expr.Outcome) { return orNull(u.query) },
	"REF":       func(u uri) ([]byte, expr.Outcome) { return orNull(u.fragment) },
	"HOST": func(u uri) ([]byte, expr.Outcome) {
		_, host, outcome := server(u.authority)
		return host, outcome
	},
	"USERINFO": func(u uri) ([]byte, expr.Outcome) {
		user, _, outcome := server(u.authority)
		if outcome != expr.OK {
			return nil, outcome
		}
		return orNull(user)
	},
}

func orNull(part []byte) ([]byte, expr.Outcome) { return part, expr.Null.Unless(part != nil) }

func bindParseURL(b *expr.Binding) (expr.Body, error) {
	name, _ := expr.LiteralOf[string](b.Args[1])
	if uriParts[name] == nil {
		return nil, errors.New("the part to extract is not one of the constants " +
			"PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, FILE, QUERY and REF")
	}
	return onURI(b, uriParts[name]), nil
}

// bindParameter binds parse_url(url, 'QUERY', key). Spark's ParseUrlEvaluator puts the key into a regular expression,
// so only keys without special characters are supported.
func bindParameter(b *expr.Binding) (expr.Body, error) {
	part, _ := expr.LiteralOf[string](b.Args[1])
	key, constant := expr.LiteralOf[string](b.Args[2])
	if part != "QUERY" || !constant || !madeOf([]byte(key), "_-") {
		return nil, errors.New("it has a key, which Accel supports only for the part QUERY " +
			"and as a constant of letters, digits, _ and -")
	}
	prefix := []byte(key + "=")
	return onURI(b, func(u uri) ([]byte, expr.Outcome) {
		for parameter := range bytes.SplitSeq(u.query, []byte("&")) {
			if value, found := bytes.CutPrefix(parameter, prefix); found {
				return value, expr.OK
			}
		}
		return nil, expr.Null
	}), nil
}

func onURI(b *expr.Binding, extract func(uri) ([]byte, expr.Outcome)) expr.Kernel {
	return expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) {
		switch u, outcome := parseURI(s); outcome {
		case expr.OK:
			return extract(u)
		case malformedURL:
			return nil, outcome.InMode(b.Mode)
		default:
			return nil, outcome
		}
	})
}

// parseURI parses by RFC 2396, as java.net.URI does. It leaves a URL to Spark if it has non-ASCII characters, or
// brackets before the query (as an IPv6 address does).
func parseURI(s []byte) (u uri, _ expr.Outcome) {
	if len(s) == 0 {
		return uri{path: []byte{}, file: []byte{}}, expr.OK
	}
	rest, fragment, _ := bytes.Cut(s, []byte("#"))
	beforeQuery, _, _ := bytes.Cut(rest, []byte("?"))
	if bytes.ContainsAny(beforeQuery, "[]") || slices.Max(s) >= utf8.RuneSelf {
		return u, expr.Unsure
	}
	if !isURIText(rest) || !isURIText(fragment) {
		return u, malformedURL
	}
	u.fragment = fragment
	if end := bytes.IndexAny(rest, ":/?"); end >= 0 && rest[end] == ':' {
		u.scheme, rest = rest[:end], rest[end+1:]
		if end == 0 || !isLetter(u.scheme[0]) || !madeOf(u.scheme, "+-.") || len(rest) == 0 {
			return u, malformedURL
		}
		if rest[0] != '/' {
			// The URI is opaque, like mailto:someone, and has no authority, path or query.
			return u, expr.OK
		}
	}
	if after, found := bytes.CutPrefix(rest, []byte("//")); found {
		if len(after) == 0 && fragment == nil {
			return u, malformedURL
		}
		end := bytes.IndexAny(after, "/?")
		if end < 0 {
			end = len(after)
		}
		if rest = after[end:]; end > 0 {
			u.authority = after[:end]
		}
	}
	u.file = rest
	u.path, u.query, _ = bytes.Cut(rest, []byte("?"))
	return u, expr.OK
}

func isURIText(s []byte) bool {
	for i, b := range s {
		if b == '%' && (i+2 >= len(s) || !isHexDigit(s[i+1]) || !isHexDigit(s[i+2])) {
			return false
		}
	}
	return madeOf(s, "/.:?=&%-_!~*'();@+$,[]")
}

// server splits an authority of the form [user@]host[:port], and leaves any other form to Spark.
func server(authority []byte) (user, host []byte, _ expr.Outcome) {
	if authority == nil {
		return nil, nil, expr.Null
	}
	if at := bytes.IndexByte(authority, '@'); at >= 0 {
		user, authority = authority[:at], authority[at+1:]
	}
	host, port, _ := bytes.Cut(authority, []byte(":"))
	const mostPortDigits = 9
	usual := len(port) <= mostPortDigits && len(bytes.Trim(port, "0123456789")) == 0 && isHost(host)
	return user, host, expr.Unsure.Unless(usual)
}

// isHost accepts an IPv4 address, or a name whose last label starts with a letter.
func isHost(host []byte) bool {
	var label []byte
	for label = range bytes.SplitSeq(host, []byte(".")) {
		if len(label) == 0 || label[0] == '-' || label[len(label)-1] == '-' || !madeOf(label, "-") {
			return false
		}
	}
	if isLetter(label[0]) {
		return true
	}
	_, err := netip.ParseAddr(string(host))
	return err == nil
}

// madeOf reports whether s has only ASCII letters, digits and the given marks.
func madeOf(s []byte, marks string) bool {
	return !slices.ContainsFunc(s, func(b byte) bool {
		return !isLetter(b) && !isDigit(b) && strings.IndexByte(marks, b) < 0
	})
}

func isLetter(b byte) bool   { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isHexDigit(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'f' }
