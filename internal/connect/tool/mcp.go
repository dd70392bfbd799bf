package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine/value"
)

// keyMeta is the member of a request's _meta that holds the idempotency key.
const keyMeta = "graphrun/idempotency-key"

// maxListed guards against a server whose paginated list never ends.
const maxListed = 2000

// List returns the server's tools, each as {name, description, parameters} with
// the JSON Schema as text. The list is cached for each connection.
func (s *Server) List(ctx context.Context, keep int, secrets *Secrets) ([]any, error) {
	c, err := s.connect(ctx, keep)
	if err != nil {
		return nil, err
	}
	if listed := c.listed.Load(); listed != nil {
		return *listed, nil
	}
	listed := []any{}
	for t, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, c.wrapError("the MCP server did not list its tools", err)
		}
		if len(listed) == maxListed {
			return nil, fmt.Errorf("the MCP server lists more than %d tools", maxListed)
		}
		listed = append(listed, map[string]any{
			"name": t.Name, "description": secrets.Hide(t.Description), "parameters": value.JSON(secrets.hideIn(t.InputSchema)),
		})
	}
	c.listed.Store(&listed)
	return listed, nil
}

// Call returns the result of one of the server's tools, as text.
func (s *Server) Call(ctx context.Context, keep int, name string, args map[string]any, key string) (any, error) {
	c, err := s.connect(ctx, keep)
	if err != nil {
		return nil, err
	}
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{keyMeta: key}, Name: name, Arguments: args})
	if err != nil {
		c.abandoned.CompareAndSwap(false, ctx.Err() != nil)
		if isRefusal(err) {
			return nil, c.wrapError("the MCP server did not run the tool", err)
		}
		return nil, uncertainError{c.wrapError("the MCP server gave no result", err)}
	}
	if result.IsError {
		return nil, outputError{"the MCP server reports an error", resultText(result)}
	}
	return resultText(result), nil
}

// isRefusal reports whether the server rejected a call without running the tool.
func isRefusal(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound)
}

func resultText(result *mcp.CallToolResult) string {
	if len(result.Content) == 0 {
		return value.Text(result.StructuredContent)
	}
	texts := make([]string, len(result.Content))
	for i, content := range result.Content {
		texts[i] = contentText(content)
	}
	return strings.Join(texts, "\n")
}

// contentText describes content that is not text, since a message can hold only text.
func contentText(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return fmt.Sprintf("[%s, %d bytes]", c.MIMEType, len(c.Data))
	case *mcp.AudioContent:
		return fmt.Sprintf("[%s, %d bytes]", c.MIMEType, len(c.Data))
	case *mcp.ResourceLink:
		return fmt.Sprintf("[%s](%s)", c.Name, c.URI)
	case *mcp.EmbeddedResource:
		if c.Resource != nil && len(c.Resource.Blob) > 0 {
			return fmt.Sprintf("[%s, %d bytes]", c.Resource.URI, len(c.Resource.Blob))
		} else if c.Resource != nil {
			return c.Resource.Text
		}
	}
	return "[content that is not text]"
}

// CheckSchema reports how args break a JSON Schema. A schema that cannot be
// read here is left for its server to enforce. No reference is ever fetched.
func CheckSchema(schema json.RawMessage, args map[string]any) error {
	var parsed jsonschema.Schema
	if json.Unmarshal(schema, &parsed) != nil {
		return nil //nolint:nilerr // see above
	}
	if !strings.Contains(parsed.Schema, "draft-07") {
		parsed.Schema = "" // the library refuses every value under a draft that it does not know
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	if err := resolved.Validate(args); err != nil {
		return errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "validating /properties/", "at "))
	}
	return nil
}
