package web

import (
	"strings"
	"testing"

	"example.com/baton/internal/logtest"
	"example.com/baton/internal/run"
)

// drawn is what the page shows of an ended run, as text: with each turn chosen in turn, and every step open.
const drawn = `(async () => {
  const frames = () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
  const settled = async () => { do await frames(); while (document.querySelector('[aria-busy]')); };
  const all = selector => [...document.querySelectorAll(selector)];
  const words = el => el.innerText.replace(/\s+/g, ' ').trim();
  const place = el => el.getAttribute('style').replace(/(\.\d)\d+/g, '$1');
  await settled();
  const lines = [
    ...all('.notice').map(words),
    ...all('.node').map(el => [el.className, el.style.left, el.style.top, words(el)].join(' | ')),
    ...all('.graph path').map(el => el.getAttribute('d')),
    ...all('.chart .bars i').map(el => el.title),
  ];
  for (const node of all('.node')) {
    node.click();
    await frames();
    for (const step of all('.chosen .step[aria-expanded=false]')) step.click();
    await settled();
    lines.push('', words(document.querySelector('.beside')));
    for (const step of all('.chosen .step')) {
      const bar = step.querySelector('.track i'), details = step.parentNode.querySelector(':scope > .details');
      lines.push('  ' + [words(step), bar?.className, bar && place(bar), details && words(details)].filter(Boolean).join(' | '));
    }
  }
  window.drawn = lines.join('\n') + '\n';
})(), ''`

func TestPageDrawsFixedLogs(t *testing.T) {
	b := openTab(t, newIdleRig)
	store := logtest.Store(t, b.dataDir)
	b.signIn()
	for _, log := range logtest.Logs(t) {
		all := log.Events()
		store(all)
		eval[string](b, "window.drawn = '', location.hash = '#/runs/"+log.Run+"'")
		b.sees(".crumbs", log.Run)
		ending := strings.TrimPrefix(all[len(all)-1].Type(), "baton.run.")
		b.sees(".node.finish", ending)
		b.counts(".node", len(run.Handoffs(all))+1)
		eval[string](b, drawn)
		b.until("window.drawn")
		logtest.Golden(t, "testdata/golden/"+log.Run+".txt", eval[string](b, "window.drawn"))
	}
}

func TestPageShowsOpenQuestionsAndFollowsARunPastItsEnd(t *testing.T) {
	b := openTab(t, newIdleRig)
	store, log := logtest.Store(t, b.dataDir), logtest.Read(t, "talk")
	b.signIn()
	store(log.Parts[0].Events)
	eval[string](b, "location.hash = '#/runs/talk'")
	b.sees(".notice.waiting", "Which separator?")
	b.counts(".notice.waiting", 2)

	untilContinued := log.Parts[1].Events
	followUp := len(untilContinued) - 1
	store(untilContinued[:followUp])
	b.sees(".node.finish", "completed")
	store(untilContinued[followUp:])
	b.sees(".timeline", "Now document it (by ann)")
	b.counts(".node.finish", 0)
}
