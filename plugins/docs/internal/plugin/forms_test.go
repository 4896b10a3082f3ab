package plugin_test

import (
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestTextIsFoundInEitherUnicodeForm(t *testing.T) {
	for _, stored := range []norm.Form{norm.NFC, norm.NFD} {
		host, _ := start(t, pages{
			stored.String("휴가신청.md"): stored.String("# 안내\n\n## 승인 절차\n\n팀장이 먼저 확인합니다.\n"),
			stored.String("ガイド.md"):  stored.String("# 手順\n\n## バックアップ\n\nデータベースを保存する。\n"),
			"other.md":               "ハックアッフ and テータ have no voicing marks.",
		})
		for _, typed := range []norm.Form{norm.NFC, norm.NFD} {
			for _, query := range []string{"휴가신청", "승인", `"팀장이 먼저"`} {
				awaitFound(t, host, "d", typed.String(query), stored.String("휴가신청.md"))
			}
			for _, query := range []string{"ガイド", `"バックアップ"`, `"データ"`, `"ﾃﾞｰﾀ"`} {
				awaitFound(t, host, "d", typed.String(query), stored.String("ガイド.md"))
			}
			wantText(t, get(host, typed.String("d/휴가신청.md"), typed.String("승인 절차")).Content, stored.String("팀장이"))
			wantText(t, get(host, typed.String("d/ガイド.md#バックアップ"), "").Content, stored.String("データベース"))
		}
	}
}

// Format 1 has the same tables, so emptying the terms stands in for its tokenizer.
const toFormat1 = "INSERT INTO terms (terms) VALUES ('delete-all'); PRAGMA user_version = 1"

func TestAShippedIndexOfFormat1IsIndexedAgain(t *testing.T) {
	host, dir := start(t, pages{"a.md": norm.NFD.String("승인 절차")})
	shipped := build(host, dir, "old.db").Output
	execute(t, shipped, toFormat1)
	verify := unchanged(t, shipped)
	addSource(host, "old", shipped)
	awaitFound(t, host, "old", "승인", "a.md")
	verify()

	build(host, write(t, t.TempDir(), pages{"new.md": "otter"}), shipped)
	awaitFound(t, host, "old", "otter", "new.md")
}

func TestACacheOfFormat1IsRebuilt(t *testing.T) {
	host, _ := start(t, pages{"a.md": norm.NFD.String("승인 절차")})
	first, closeFirst := window(host)
	awaitFound(t, first, "d", "승인", "a.md")
	closeFirst()
	execute(t, cache(t, host), toFormat1)
	awaitFound(t, host, "d", "승인", "a.md")
}
