package tools

import (
	"context"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/sdk"
)

// Status reports the providers and today's usage.
func (t *Tools) Status(ctx context.Context, call *sdk.Call, _ struct{}) (out missions.Status, err error) {
	options, folder, err := Settings(call)
	if err != nil {
		return out, err
	}
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return out, err
	}
	for _, provider := range known {
		out.Providers = append(out.Providers, missions.Provider(provider))
	}
	out.Dir, out.DefaultProviders = string(folder), DefaultProviders(options, known)
	if out.DefaultTemperature, err = temperature(nil); err != nil {
		return out, err
	}
	today, err := call.Models.Usage(ctx, 1)
	if err != nil {
		return out, err
	}
	for _, used := range today {
		out.Today = append(out.Today, missions.DailyUsage(used))
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) error {
		missions, skipped, err := x.Count(ctx)
		out.Missions, out.SkippedFiles = missions, len(skipped)
		return err
	})
	return out, err
}

// Conversations lists the histories that can be continued.
func (t *Tools) Conversations(ctx context.Context, call *sdk.Call, in missions.ConversationsInput) (out missions.Conversations, err error) {
	const perPage = 30
	options, folder, err := Settings(call)
	if err != nil {
		return out, err
	}
	all, err := folder.Conversations(scopeOf(ctx, call, options))
	if err != nil {
		return out, err
	}
	if out.Conversations, _, err = sdk.Paginate(all, in.Cursor, perPage); err != nil {
		return out, err
	}
	for i := range out.Conversations {
		folder.Describe(&out.Conversations[i])
	}
	// The rows have grown, so fewer may fit.
	out.Conversations, out.Next, err = sdk.Paginate(all, in.Cursor, len(out.Conversations))
	return out, err
}
