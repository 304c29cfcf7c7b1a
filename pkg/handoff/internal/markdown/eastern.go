package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/prose"
)

// Chinese, Japanese and Korean end a phrase with its telling word, and spaces do not show where a word ends.
var (
	// These only narrow a heading, or say that it is a list.
	easternLead = prose.MustCompile(`^(?:\d|的|の|当前|當前|目前|最新|最近|本次|本轮|今日|项目|專案|整体|总体|最?重要な?|主要な?|主な|关键|關鍵|核心|其他|开发|開發|工作|` +
		`現在|今回|本日|全体|プロジェクト|作業|開発|현재|이번|오늘|세션|주요|중요|핵심|전체|프로젝트|작업|개발)+`)
	easternTail = prose.MustCompile(`(?:的|の|な|重要|主要|工作|事项|事項|事情|事|内容|內容|任务|任務|功能|计划|計畫|清单|清單|列表|记录|記錄|記録|建议|问题|問題|索引|速览|一览|汇总|` +
		`作業|タスク|こと|もの|一覧|リスト|予定|課題|項目|사항|목록|내용|내역|작업|기능|항목|과제|정리|것|들)+$`)
	// A condition, or a text to paste, names no field.
	easternAside = prose.MustCompile(`如果|如何|模板|提示词|場合|プロンプト|경우|프롬프트|(?:时|時|とき|때)$`)
	// These only say how to get going.
	easternRoutine = prose.MustCompile(`接手|再開|開始時`)
	// Work under one of these is open, but nobody is asked to start on it.
	easternSomeday = prose.MustCompile(`未来|未來|将来|將來|可选|想法|路线图|暂缓|今後|アイデア|ロードマップ|保留|아이디어|로드맵|보류|추후|나중`)
)

// easternKinds are tried in this order. Most words must end the heading. One that may belong to a
// feature's name must be all of it, and one that looks ahead may start it.
var easternKinds = []struct {
	field   string
	telling *prose.Pattern
}{
	{"errors", prose.MustCompile(`(?:失败|失敗|无效|放弃)的?(?:尝试|嘗試|方案)$|(?:试过|試過)的|弯路$|遇到的(?:问题|問題|错误)$|^(?:错误|錯誤|エラー)$|試したこと|うまくいかなかった|失敗した(?:方法|試み)?$|` +
		`실패한(?:시도|접근|방법)?$|시도(?:한|했던)$|시행착오$`)},
	{"next_steps", prose.MustCompile(`^(?:下一步|接下来|接下來|下次(?:会话|对话|對話)|次に|次回|次の?セッション)|(?:下一步|下一步待[办辦]|[后後][续續]步[骤驟]|接下来|接手第一步|行动项|行动计划|[实實]施[顺順]序)$|` +
		`(?:后续|後續|下一?[个位]).{0,6}的(?:任务|任務|工作)$|次の(?:ステップ|アクション|タスク|作業|一手)$|ネクスト(?:ステップ|アクション)$|(?:推奨アクション|実装順序?|再開手順|次回)$|` +
		`(?:다음에?|이어서|바로|먼저)(?:해야)?할(?:일|것|작업)$|다음(?:단계|작업|스텝|액션)$|(?:구현|작업)순서$`)},
	{"pending", prose.MustCompile(`(?:[未没沒](?:完成|做完|实现|實現|实装|验证|驗證|解决|解決|修复|做)|还没|待(?:办|辦|做|完成|处理|處理|解决|确认|確認|验证|实现|定|[决決][策定]|[讨討][论論])|[进進]行中|遗留|遺留|剩余|剩餘|后续|後續|未[来來]|路线图|技术债务?|` +
		`未(?:完了|着手|対応|実装|検証|確認|確定|決定?)|完了予定|宿題|残(?:作業|タスク|課題|件)|残って?いる|今後|やる(?:べき)?こと|ロードマップ|技術的負債|` +
		`미(?:완료|구현|검증|해결|확인|정)|[지못](?:못한|않은)|해야할|로드맵|기술부채)$|^待.*(?:问题|問題|事项|事項)$|^(?:未[来來]|今後の|残りの|これから)|(?:判断|確認|決定)(?:が必要|待ち)$|(?:결정|확인)이?(?:필요한?|대기)$|필요한결정$`)},
	{"completed", prose.MustCompile(`(?:已[经經]?(?:完成|实现|實現|修复|修復|解决|解決|交付)|(?:本次|本場|本轮|今日)完成|完成(?:内容|內容|记录)|更新内容|做完?了什[么麼]|已完成[并並].{2}|[变變]更(?:历史|日志|记录)|` +
		`完了|(?:完了|実装|実施|対応|修正)(?:した|済み)|やったこと|変更履歴|(?:완료|구현|수정|해결)(?:한|된|했던)|무엇을(?:했|만들었)(?:나|는가)|변경이력)$|^(?:成果|(?:完成|修复)的(?:工作|任务|问题|功能|内容|事项))$`)},
	{"decisions", prose.MustCompile(`(?:决策|决定|決定|決策|设计取舍|技术选型|設計判断|技術選定)$`)},
	{"constraints", prose.MustCompile(`(?:不要做|必须先知道|约束|約束|约定|約定|禁止|规范|規範|红线|铁律|教[训訓]|非目标|制約|制約条件|規約|ルール|やってはいけない|やらないこと|교훈|컨벤션|금지|하지말아야할|하지말)$|^(?:规则|規則|原则|原則)$`)},
	{"risks", prose.MustCompile(`(?:风险|風險|风险点|注意(?:点|事项|事項)|重要.?注意|坑|坑点|陷阱|挑战|局限性?|阻塞[项点]?|リスク|懸念点?|落とし穴|ハマり(?:どころ|ポイント)|地雷|制限事項|ブロッカー|함정|한계점?|리스크|블로커|유의|주의할?점)$|` +
		`(?:已知|既知の|알려진).{0,4}(?:问题|問題|限制|边界|缺陷|制限|不具合|バグ|課題|문제|버그|제한)点?$|^(?:限制|警告|問題点|存在的问题)$`)},
	{"important_files", prose.MustCompile(`(?:文件|檔案|ファイル|文件(?:位置|说明)|参照先)$|^(?:参考|參考|相关|相關|必读|関連)(?:文档|文檔|资料|資料|ドキュメント)$|^(?:참고|관련)문서$`)},
	{"summary", prose.MustCompile(`(?:当前阶段|现状|現況|現状|(?:当前|當前|目前|项目)(?:状态|狀態|进度|進度)|進捗(?:状況)?|現在の(?:状態|状況)|現状(?:サマリー?|まとめ))$|` +
		`^(?:状态|狀態|进度|進度|进展|摘要|总结|總結|概述|概况|概要|状況|サマリー?|まとめ|한줄요약|진행상황)$`)},
}

func isHangul(r rune) bool { return r >= 0xac00 && unicode.Is(unicode.Hangul, r) }

// fieldOfEastern reads a heading in Chinese, Japanese or Korean, with and without the words around its core.
func fieldOfEastern(phrase string) string {
	phrase = strings.ReplaceAll(phrase, " ", "")
	if utf8.RuneCountInString(phrase) > 20 || easternAside.MatchString(phrase) {
		return ""
	}
	stem := before(easternTail, phrase)
	core := easternLead.ReplaceAllString(stem, "")
	for _, kind := range easternKinds {
		if kind.telling.MatchString(phrase) || kind.telling.MatchString(stem) || kind.telling.MatchString(core) {
			return kind.field
		}
	}
	return ""
}
