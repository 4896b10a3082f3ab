# Short cuts for plugdeck's sidecar: make -C .claude scan
PLUGDECK ?= plugdeck

.PHONY: status scan review map tasks init activity fix dashboard

status scan review map tasks init activity:
	@cd ROOT && $(PLUGDECK) sidecar $@

# make fix TASK=T-001 previews; add APPLY=1 to write.
fix:
	@cd ROOT && $(PLUGDECK) sidecar fix $(TASK) $(if $(APPLY),--apply)

dashboard:
	@cd ROOT && $(PLUGDECK) dashboard
