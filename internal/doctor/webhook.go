package doctor

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ci-bot/internal/github"
)

// events lists what the project needs to hear of. Merge groups are not among
// them: GitHub offers those to Apps alone, and a push announces a group too.
func (v *checker) events() []string {
	events := []string{"issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "status"}
	if len(v.project.Gate.Require) > 0 {
		events = append(events, "check_run")
	}
	if len(v.project.Branches) > 0 {
		events = append(events, "push")
	}
	return events
}

func (v *checker) isOurs(h github.Hook) bool {
	if v.WebhookURL == "" {
		return strings.HasSuffix(h.Path, "/webhook")
	}
	address := strings.TrimSpace(v.WebhookURL)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	wanted, err := url.Parse(address)
	return err == nil && strings.EqualFold(wanted.Host, h.Host) && strings.TrimSuffix(wanted.Path, "/") == strings.TrimSuffix(h.Path, "/")
}

func (v *checker) webhook(ctx context.Context) {
	const topic = "webhook"
	events := "the events " + list(v.events())
	hooks, err := v.GitHub.Hooks(ctx, v.project.Repository)
	switch hooks = slices.DeleteFunc(hooks, func(h github.Hook) bool { return !v.isOurs(h) }); {
	case v.isApp() && len(hooks) == 0:
		v.appWebhook()
	case github.Withheld(err):
		v.unchecked(topic, "these credentials may not read webhooks", "run this once with a repository admin's token, or see under Settings, Webhooks that it has "+events)
	case err != nil:
		v.unchecked(topic, err.Error(), tryAgain)
	case len(hooks) == 0:
		v.problem(topic, "none of the repository's points to ci-bot (the organisation's are not read)",
			"under Settings, Webhooks, add https://<your host>/webhook with the secret and "+events+"; if it has another address, give --webhook-url")
	case len(hooks) > 1 && v.WebhookURL == "":
		v.unchecked(topic, "several end in /webhook", "say which is ci-bot's with --webhook-url")
	default:
		for _, h := range hooks {
			v.hook(h)
		}
	}
}

func (v *checker) appWebhook() {
	const topic = "webhook"
	advice := "see in the App's settings that it is active, with a secret"
	if v.installation == nil {
		advice += " and the events " + list(v.events())
	} else if missing := v.missingEvents(v.installation.Events); len(missing) > 0 {
		v.problem(topic, "the App's installation lacks the events "+list(missing), "subscribe to them in the App's settings")
	} else {
		v.ok(topic, "the App has the events that this project needs")
	}
	v.unchecked(topic, "the address and secret of an App's own webhook are not read", advice)
}

func (v *checker) missingEvents(subscribed []string) []string {
	return slices.DeleteFunc(v.events(), func(event string) bool {
		return slices.Contains(subscribed, event) || slices.Contains(subscribed, "*")
	})
}

func (v *checker) hook(h github.Hook) {
	topic := "webhook to " + h.Host
	if missing := v.missingEvents(h.Events); len(missing) > 0 {
		v.problem(topic, "it lacks the events "+list(missing), "select them under Settings, Webhooks")
	} else {
		v.ok(topic, "it has the events that this project needs")
	}
	// The secret cannot be read back, so only a delivery shows that it is right.
	const redeliver = "with ci-bot serving, send one again from the webhook's Recent Deliveries"
	switch {
	case !h.Active:
		v.problem(topic, "it is not active", "tick Active in its settings")
	case !h.Signed:
		v.problem(topic, "it has no secret, so ci-bot refuses its deliveries", "give it the value of CI_BOT_WEBHOOK_SECRET")
	case h.LastCode/100 == 2:
		v.ok(topic, "its last delivery was accepted")
	case h.LastCode == 0 && (h.LastStatus == "unused" || h.LastStatus == ""):
		v.unchecked(topic, "no recent delivery shows that its address and secret are right", redeliver)
	default:
		outcome := h.LastStatus
		if h.LastCode != 0 {
			outcome = strconv.Itoa(h.LastCode)
		}
		v.problem(topic, "its last delivery failed ("+outcome+")",
			"see that GitHub can reach the address and that the secret is CI_BOT_WEBHOOK_SECRET; then, "+redeliver)
	}
}
