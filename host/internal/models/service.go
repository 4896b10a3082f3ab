// Package models is the one gate between plugins and model providers. It holds
// the keys, masks secrets in what leaves, retries, keeps the ledger and
// enforces the daily limits. Any OpenAI-compatible endpoint will do, and so will a program.
package models

import (
	"context"
	"path/filepath"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
	"plugdeck/proto/store"
)

// Service is the model service under one configuration.
type Service struct {
	config config.Models
	keys   keyFile
	ledger store.Bucket
}

// New returns the service of a data folder.
func New(cfg config.Models, dataDir string) *Service {
	return &Service{config: cfg, keys: keyFile(filepath.Join(dataDir, "keys.json")), ledger: store.In(dataDir).Bucket(".models")}
}

// Serve answers a plugin's request for the providers, a completion or its usage.
func (s *Service) Serve(ctx context.Context, plugin string, request *proto.Request, partial func(*proto.Reply)) (*proto.Reply, error) {
	switch body := request.GetBody().(type) {
	case *proto.Request_Completion:
		answer, err := s.Complete(ctx, plugin, body.Completion, func(text string) {
			if body.Completion.GetDeltas() {
				partial(&proto.Reply{Body: &proto.Reply_Delta{Delta: []byte(text)}})
			}
		})
		if answer == nil {
			return nil, err
		}
		return &proto.Reply{Body: &proto.Reply_Answer{Answer: answer}}, err
	case *proto.Request_UsageDays:
		rows, err := s.Usage(ctx, int(body.UsageDays))
		usage := &proto.Usage{}
		for _, row := range rows {
			if row.Plugin == plugin {
				usage.Rows = append(usage.Rows, &proto.Usage_Row{
					Day: row.Day, Model: row.Model, Calls: row.Calls, InputTokens: row.InputTokens, OutputTokens: row.OutputTokens, CostUsd: row.CostUSD,
				})
			}
		}
		return &proto.Reply{Body: &proto.Reply_Usage{Usage: usage}}, err
	default:
		providers, err := s.Providers()
		list := &proto.Providers{}
		for _, p := range providers {
			list.Providers = append(list.Providers, &proto.Provider{
				Name: p.Name, DisplayName: p.DisplayName, Model: p.Model, CheapModel: p.CheapModel, Ready: p.Ready, Detail: p.Detail,
			})
		}
		return &proto.Reply{Body: &proto.Reply_Providers{Providers: list}}, err
	}
}
