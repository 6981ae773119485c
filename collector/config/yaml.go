package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// The limits of a file. Aliases count as what they stand for.
const (
	maxFileSize = 1 << 20
	maxDepth    = 16
	maxValues   = 100_000
)

// parseYAML returns the root of the only document, or nil if there is none.
func parseYAML(content []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(err, content)
		case isNull(document.Content[0]):
			continue
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins; the file must hold one", document.Line)
		}
		root = document.Content[0]
		budget := maxValues
		if err := checkSize(root, 0, &budget); err != nil {
			return nil, err
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func checkSize(node *yaml.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return fmt.Errorf("line %d: nested more than %d deep", node.Line, maxDepth)
	}
	if *budget--; *budget < 0 {
		return fmt.Errorf("line %d: more than %d keys and values", node.Line, maxValues)
	}
	for _, child := range resolve(node).Content {
		if err := checkSize(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// slips are the usual causes of a syntax error, which the parser's own words do not give away.
var slips = []struct {
	sign  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile("(?m)^```"), "a Markdown fence was copied with the text"},
	{regexp.MustCompile(`(?m)^[ -]*\t[ \t]*[^\s#]`), "indented with a tab; YAML allows only spaces"},
	{regexp.MustCompile(`(?m)^[^#"'\n]*\x{A0}`), "holds a no-break space; YAML allows only plain ones"},
	{regexp.MustCompile(`(?m)^[^#"'\n]*[:,\[-] *[*&]([^\w-]|$)`), mustQuote},
}

const mustQuote = "a value that starts with * or & must be in quotes"

func explainSyntax(err error, content []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if anchor, found := strings.CutPrefix(message, "unknown anchor '"); found {
		// The parser quotes the anchor, which may be a password, and gives no line.
		at := bytes.Index(content, []byte("*"+strings.TrimSuffix(anchor, "' referenced")))
		return fmt.Errorf("line %d: %s", lineAt(content, at), mustQuote)
	}
	if strings.Contains(message, "UTF-8") {
		return fmt.Errorf("%s; save the file as UTF-8", message)
	}
	for _, slip := range slips {
		if at := slip.sign.FindIndex(content); at != nil {
			return fmt.Errorf("line %d: %s (%s)", lineAt(content, at[0]), slip.cause, message)
		}
	}
	return errors.New(message)
}

func lineAt(content []byte, offset int) int {
	return bytes.Count(content[:max(offset, 0)], []byte("\n")) + 1
}

// quoteKey quotes a key up to where a value may have run into it, as in {password:secret}.
func quoteKey(key string) string {
	if end := strings.IndexAny(key, ":= "); end >= 0 {
		key = key[:end+1] + "…"
	}
	return strconv.Quote(fmt.Sprintf("%.60s", key))
}
