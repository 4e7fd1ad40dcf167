package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// graphQLAnswer is the body of each answer of the GraphQL API. Its errors come with the status 200.
type graphQLAnswer struct {
	Data   any            `json:"data"`
	Errors []graphQLError `json:"errors"`
}

type graphQLError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// isRateLimit reports whether the error is a primary or a secondary rate limit. GitHub describes no type for the latter.
func (e graphQLError) isRateLimit() bool {
	return e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" || e.Type != "UNPROCESSABLE" && strings.Contains(e.Message, "secondary rate limit")
}

// errGraphQL is in the failure of a request that GitHub answered with a list of errors.
var errGraphQL = errors.New("GraphQL error")

// graphQL sends one query or mutation.
func (c *Client) graphQL(ctx context.Context, subject ci.Subject, doing, query string, variables queueVariables, data any) error {
	path := "graphql"
	if strings.HasSuffix(c.api.BaseURL.Path, "/api/v3/") { // GitHub Enterprise Server has it at /api/graphql
		path = "../graphql"
	}
	request, err := c.api.NewRequest(http.MethodPost, path, struct {
		Query     string         `json:"query"`
		Variables queueVariables `json:"variables"`
	}{query, variables})
	answer := graphQLAnswer{Data: data}
	if err == nil {
		_, err = c.api.Do(onBehalfOf(ctx, subject.Repository), request, &answer)
	}
	if err != nil || len(answer.Errors) == 0 {
		return failure(doing, err)
	}
	first := answer.Errors[0]
	f := &call.Failure{Reason: "GitHub says: " + first.Message, Err: errGraphQL}
	switch {
	case first.isRateLimit(): // the limiter has not caught it, since the answer lacks the quota's headers
		f.Cause = call.NotDone
	case first.Type == "UNPROCESSABLE":
		f.Cause = causeOfRefusal(first.Message)
	case first.Type == "FORBIDDEN", first.Type == "INSUFFICIENT_SCOPES":
		f.Cause, f.Reason = call.Denied, "GitHub does not let ci-bot "+doing
	case first.Type == "NOT_FOUND":
		f.Cause = call.Missing
	}
	return f
}

// onGraphQLQuota reports whether an answer was charged to the GraphQL API's quota, which is apart from the REST API's.
func onGraphQLQuota(response *http.Response) bool {
	return response.Header.Get("X-RateLimit-Resource") == "graphql"
}

// namesRateLimit reports whether the body of a GraphQL answer says that a rate limit refused the request.
func namesRateLimit(body []byte) bool {
	var answer graphQLAnswer
	return json.Unmarshal(body, &answer) == nil && slices.ContainsFunc(answer.Errors, graphQLError.isRateLimit)
}
