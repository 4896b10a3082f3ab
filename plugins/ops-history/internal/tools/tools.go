// Package tools has the handlers of ops-history's tools and jobs, and prints their results.
package tools

import (
	"context"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/stores"
	"plugdeck/sdk"
)

// Tools has the handlers of the plugin's tools and jobs. Each works on a [view], which is the history as its caller may see it.
type Tools struct {
	Stores *stores.Stores
}

func run[In, Out any](ctx context.Context, t *Tools, call *sdk.Call, in In, do func(*view, context.Context, In) (Out, error)) (Out, error) {
	return within(ctx, t, call, func(v *view) (Out, error) { return do(v, ctx, in) })
}

// ListFileChanges is the tool listFileChanges.
func (t *Tools) ListFileChanges(ctx context.Context, call *sdk.Call, in ops.FileChangesInput) (ops.FileChanges, error) {
	return run(ctx, t, call, in, (*view).listFileChanges)
}

// ListBashHistory is the tool listBashHistory.
func (t *Tools) ListBashHistory(ctx context.Context, call *sdk.Call, in ops.BashHistoryInput) (ops.BashHistory, error) {
	return run(ctx, t, call, in, (*view).listBashHistory)
}

// ShowBashResult is the tool showBashResult.
func (t *Tools) ShowBashResult(ctx context.Context, call *sdk.Call, in ops.BashResultInput) (ops.BashResult, error) {
	return run(ctx, t, call, in, (*view).showBashResult)
}

// ShowOperationDiff is the tool showOperationDiff.
func (t *Tools) ShowOperationDiff(ctx context.Context, call *sdk.Call, in ops.OperationDiffInput) (ops.OperationDiff, error) {
	return run(ctx, t, call, in, (*view).showOperationDiff)
}

// RollbackOperations is the tool rollbackOperations.
func (t *Tools) RollbackOperations(ctx context.Context, call *sdk.Call, in ops.RollbackInput) (ops.Rollback, error) {
	return run(ctx, t, call, in, (*view).rollbackOperations)
}

// UndoOperations is the tool undoOperations.
func (t *Tools) UndoOperations(ctx context.Context, call *sdk.Call, in ops.UndoInput) (ops.Rollback, error) {
	return run(ctx, t, call, in, (*view).undoOperations)
}

// ShowFileVersion is the tool showFileVersion.
func (t *Tools) ShowFileVersion(ctx context.Context, call *sdk.Call, in ops.FileVersionInput) (ops.FileVersion, error) {
	return run(ctx, t, call, in, (*view).showFileVersion)
}

// SaveFileVersion is the tool saveFileVersion.
func (t *Tools) SaveFileVersion(ctx context.Context, call *sdk.Call, in ops.SaveVersionInput) (ops.FileVersion, error) {
	return run(ctx, t, call, in, (*view).saveFileVersion)
}

// SearchOperations is the tool searchOperations.
func (t *Tools) SearchOperations(ctx context.Context, call *sdk.Call, in ops.SearchInput) (ops.SearchResult, error) {
	return run(ctx, t, call, in, (*view).searchOperations)
}

// ListSessions is the tool listSessions.
func (t *Tools) ListSessions(ctx context.Context, call *sdk.Call, in ops.SessionsInput) (ops.Sessions, error) {
	return run(ctx, t, call, in, (*view).listSessions)
}

// ExplainFailure is the tool explainFailure.
func (t *Tools) ExplainFailure(ctx context.Context, call *sdk.Call, in ops.ExplainInput) (ops.Explanation, error) {
	return run(ctx, t, call, in, (*view).explainFailure)
}

// PurgeHistory is the tool purgeHistory.
func (t *Tools) PurgeHistory(ctx context.Context, call *sdk.Call, in ops.PurgeInput) (ops.Purged, error) {
	return run(ctx, t, call, in, (*view).purgeHistory)
}

// RedoOperations is the tool redoOperations.
func (t *Tools) RedoOperations(ctx context.Context, call *sdk.Call, in ops.RedoInput) (ops.Rollback, error) {
	return run(ctx, t, call, in, (*view).redoOperations)
}

// ListPrompts is the tool listPrompts.
func (t *Tools) ListPrompts(ctx context.Context, call *sdk.Call, in ops.PromptsInput) (ops.Prompts, error) {
	return run(ctx, t, call, in, (*view).listPrompts)
}

// ShowChanges is the tool showChanges.
func (t *Tools) ShowChanges(ctx context.Context, call *sdk.Call, in ops.ChangesInput) (ops.Changes, error) {
	return run(ctx, t, call, in, (*view).showChanges)
}

// SaveChanges is the tool saveChanges.
func (t *Tools) SaveChanges(ctx context.Context, call *sdk.Call, in ops.SaveChangesInput) (ops.Changes, error) {
	return run(ctx, t, call, in, (*view).saveChanges)
}

// BlameFile is the tool blameFile.
func (t *Tools) BlameFile(ctx context.Context, call *sdk.Call, in ops.BlameInput) (ops.Blame, error) {
	return run(ctx, t, call, in, (*view).blameFile)
}

// SearchConversations is the tool searchConversations.
func (t *Tools) SearchConversations(ctx context.Context, call *sdk.Call, in ops.RecallInput) (ops.Recall, error) {
	return run(ctx, t, call, in, (*view).searchConversations)
}

// ShowConversation is the tool showConversation.
func (t *Tools) ShowConversation(ctx context.Context, call *sdk.Call, in ops.ConversationInput) (ops.Conversation, error) {
	return run(ctx, t, call, in, (*view).showConversation)
}
