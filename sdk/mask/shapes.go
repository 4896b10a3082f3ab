package mask

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// prefixes begin the keys of well-known services.
var prefixes = [...]string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glsa_", "glc_",
	"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "gsk_", "xai-", "pplx-", "r8_", "hf_", "tvly-",
	"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-", "AIza", "GOCSPX-",
	"npm_", "pypi-Ag", "dckr_pat_", "dop_v1_", "doo_v1_", "shpat_", "shpss_", "shpca_", "sbp_", "sb_secret_", "lin_api_",
	"ntn_", "figd_", "dapi", "ATATT", "PMAK-", "sntrys_", "sntryu_", "tskey-", "nfp_", "AGE-SECRET-KEY-1",
}

// dotted begin keys that have dots inside.
var dotted = [...]string{"eyJ", "ya29.", "SG.", "hvs.", "hvb.", "dp.pt.", "dp.st."}

// shaped reports whether the word text[start:end] begins a key of a known shape.
func shaped(text string, start, end int) (span, bool) {
	start = skip(text[:end], start, func(c byte) bool { return c == '-' || c == '_' }) // a diff's mark, or emphasis
	if end < len(text) && text[end] == '.' {
		for _, prefix := range dotted {
			if strings.HasPrefix(text[start:], prefix) {
				rest := run(text, end, func(c byte) bool { return isWord(c) || c == '.' })
				key := strings.TrimRight(text[start:rest.end], ".")
				isToken := prefix != "eyJ" || strings.Count(key, ".") >= 2 || rest.more != nil
				return span{start: start, end: start + len(key), more: rest.more}, isToken && len(key) >= 28 && !readsAsWords(key)
			}
		}
	}
	return shapedWord(text, start, end)
}

// shapedWord finds the keys that have no dot inside.
func shapedWord(text string, start, end int) (span, bool) {
	word := text[start:end]
	if len(word) < 20 {
		return span{}, false
	}
	if strings.HasPrefix(word, "LS0tLS1CRUdJTi") { // -----BEGIN, in base64
		label, _ := base64.RawStdEncoding.DecodeString(word[:min(len(word), 48)]) // what could be read is enough
		rest := run(text, end, isBase64)
		return span{start: start, end: rest.end, more: rest.more}, bytes.Contains(label, []byte("PRIVATE"))
	}
	if len(word) == 20 && (word[:4] == "AKIA" || word[:4] == "ASIA") {
		return span{start: start, end: end}, all(word, func(c byte) bool { return isUpper(c) || isDigit(c) })
	}
	for _, prefix := range prefixes {
		if word[0] == prefix[0] && strings.HasPrefix(word, prefix) {
			return span{start: start, end: end}, len(word)-len(prefix) >= 16 && !readsAsWords(word[len(prefix):])
		}
	}
	return span{}, false
}
