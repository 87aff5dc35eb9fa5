package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"restmcp/adapter/internal/mcp"
	"restmcp/config"
)

// A Shape says how one call's reply is presented.
type Shape struct {
	Tool       string
	Trimmer    *Trimmer      // applied to a successful JSON reply
	Result     *config.Query // applied after Trimmer
	Select     []string      // dotted paths, applied after Result
	Selectable bool          // the caller could have given Select
}

// A Trimmer sees a reply before the caller does.
type Trimmer struct {
	// Trim returns the reply and, if it has left something out, the JSON of the member "more".
	Trim func(ctx context.Context, reply any) (trimmed any, more []byte, err error)
	// Withholds says that a reply which Trim cannot read must not be shown.
	Withholds bool
}

// Result turns a reply into a result. It fails only if the shape's Trimmer or Result does.
func (c *Client) Result(ctx context.Context, reply *Reply, shape Shape) (mcp.Result, error) {
	if c.IsError(ctx, reply) {
		return c.errorResult(ctx, reply), nil
	}
	if reply.format == textBody && (shape.Trimmer != nil || shape.Result != nil || shape.Select != nil) && reply.compact() {
		reply.format = jsonBody // Mislabelled JSON must not get round a rule that hides fields.
	}
	switch {
	case reply.format == empty || reply.Status >= http.StatusMultipleChoices:
		return mcp.ObjectResult(withNotes(statusObject(reply), reply.headers, "")), nil
	case reply.format == jsonBody:
		return c.jsonResult(ctx, reply, shape)
	case reply.isBrokenJSON && shape.Result != nil, shape.Trimmer != nil && shape.Trimmer.Withholds:
		return mcp.Result{}, errors.New("the reply is not JSON, so what a rule or a plan withholds cannot be cut from it")
	case reply.format == textBody:
		whole := reply.redacted()
		text, note := cutText(whole, c.budget(len(whole))), ""
		if len(text) < len(whole) {
			note = c.truncation(fmt.Sprintf("it shows the first %d of %d bytes", len(text), len(whole)), false)
		}
		return blockResult(mcp.Block{Kind: mcp.Text, Data: text}, reply.headers, note), nil
	}
	block := mcp.Block{Kind: mcp.Resource, Data: reply.redacted(), MediaType: reply.mediaType, URI: "restmcp:" + shape.Tool}
	if kind, _, _ := strings.Cut(reply.mediaType, "/"); kind == string(mcp.Image) || kind == string(mcp.Audio) {
		block.Kind = mcp.BlockKind(kind)
	}
	return blockResult(block, reply.headers, ""), nil
}

// IsError reports whether the API refused, by its status or by api.error.when.
func (c *Client) IsError(ctx context.Context, reply *Reply) bool {
	if reply.Status >= http.StatusMultipleChoices || c.api.Error.When == nil {
		return reply.Status >= http.StatusBadRequest
	}
	verdict := run(ctx, c.api.Error.When, reply)
	return verdict != nil && verdict != false
}

// run gives null where the reply is not JSON or the expression fails.
func run(ctx context.Context, query *config.Query, reply *Reply) any {
	if query == nil {
		return nil
	}
	value, ok := reply.Decode()
	if !ok {
		return nil
	}
	output, _ := query.Run(ctx, value)
	return output
}

// Message returns the API's own words for a refusal, short enough to quote.
func (c *Client) Message(ctx context.Context, reply *Reply) string {
	const limit = 300
	message := c.sentence(ctx, reply)
	if len(message) == 0 && reply.format != byteBody {
		message = reply.redacted()
	}
	return cmp.Or(strings.TrimSpace(string(cutText(message, limit))), http.StatusText(reply.Status))
}

// sentence returns what api.error.message makes of a reply, if anything.
func (c *Client) sentence(ctx context.Context, reply *Reply) []byte {
	text, _ := run(ctx, c.api.Error.Message, reply).(string)
	return reply.secrets.redact([]byte(text))
}

func (c *Client) errorResult(ctx context.Context, reply *Reply) mcp.Result {
	if sentence := c.sentence(ctx, reply); len(sentence) > 0 {
		return mcp.ErrorResult(string(cutText(sentence, c.maxResult)))
	}
	object := statusObject(reply)
	switch reply.format {
	case jsonBody:
		object = addMember(object, "body", reply.redacted())
	case textBody:
		object = addMember(object, "body", mcp.AppendString(nil, reply.redacted()))
	case byteBody:
		object = addMember(object, "body", mcp.AppendString(nil, fmt.Sprintf("(%d bytes of %s)", len(reply.body), reply.mediaType)))
	case empty:
	}
	object, note := c.fit(object, "", false)
	return mcp.ErrorResult(string(withNotes(object, reply.headers, note)))
}

func statusObject(reply *Reply) []byte {
	return addMember(nil, "status", strconv.AppendInt(nil, int64(reply.Status), 10))
}

// reshape decodes a reply only if a plan or a rule needs that, and encodes it again only if one changes it.
func reshape(ctx context.Context, reply *Reply, shape Shape) (value, more []byte, err error) {
	if shape.Trimmer == nil && shape.Result == nil {
		return reply.body, nil, nil
	}
	decoded, _ := reply.Decode()
	if shape.Trimmer != nil {
		if decoded, more, err = shape.Trimmer.Trim(ctx, decoded); err != nil || more == nil && shape.Result == nil {
			return reply.body, nil, err
		}
	}
	if shape.Result != nil {
		if decoded, err = shape.Result.Run(ctx, decoded); err != nil {
			return nil, nil, errors.New("the rule's result expression failed on the reply") // jq's own message would quote it.
		}
	}
	value, err = gojq.Marshal(decoded)
	return value, more, err
}

func (c *Client) jsonResult(ctx context.Context, reply *Reply, shape Shape) (mcp.Result, error) {
	value, more, err := reshape(ctx, reply, shape)
	if err != nil {
		return mcp.Result{}, err
	}
	value = reply.secrets.redactJSON(value)
	var selectNote string
	if shape.Select != nil {
		value, selectNote = selectFields(value, shape.Select)
	}

	// An object is wrapped too if it has a member of its own where one of ours may go.
	switch mayBeNoted := len(value) > c.maxResult || selectNote != ""; {
	case value[0] == '[':
		value = addMember(nil, "items", value)
	case value[0] != '{', reply.headers != nil && hasMember(value, "_headers"), mayBeNoted && hasMember(value, "_truncated"),
		more != nil && hasMember(value, "more"):
		value = addMember(nil, "value", value)
	}
	value, note := c.fit(value, selectNote, shape.Selectable)
	if more != nil {
		value = addMember(value, "more", more)
	}
	return mcp.ObjectResult(withNotes(value, reply.headers, note)), nil
}

// withNotes adds _headers and _truncated to an object, if there are any.
func withNotes(object, headers []byte, truncation string) []byte {
	if headers != nil {
		object = addMember(object, "_headers", headers)
	}
	if truncation != "" {
		object = addMember(object, "_truncated", addMember(nil, "message", mcp.AppendString(nil, truncation)))
	}
	return object
}

func blockResult(block mcp.Block, headers []byte, truncation string) mcp.Result {
	result := mcp.Result{Content: []mcp.Block{block}}
	if notes := withNotes(nil, headers, truncation); notes != nil {
		result.Content = append(result.Content, mcp.Block{Kind: mcp.Text, Data: notes})
	}
	return result
}
