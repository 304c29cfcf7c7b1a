package cloudevent

import (
	"fmt"
	"testing"

	. "example.com/baton/internal/testkit"
)

func TestText(t *testing.T) {
	binary := func(pairs ...string) Header {
		h := Header{"Ce-Specversion": {"1.0"}}
		for i := 0; i < len(pairs); i += 2 {
			h[pairs[i]] = []string{pairs[i+1]}
		}
		return h
	}
	for _, c := range []struct {
		header            Header
		body, want, fault string
	}{
		{body: "\uFEFF plain\r\n", want: "plain"},
		{header: binary("ce-id", "Euro%20%e2%82%AC%2541"), body: "a <b>", want: `{"data":"a <b>","id":"Euro €%41","specversion":"1.0"}`},
		{header: binary("CE-ID", `"a \"b\""`), body: `{"n": 12345678901234567890}`, want: `{"data":{"n":12345678901234567890},"id":"a \"b\"","specversion":"1.0"}`},
		{header: binary("ce-id", "100%"), want: `{"data":"","id":"100%","specversion":"1.0"}`},
		{header: binary("ce-datacontenttype", "text/plain"), body: "42", want: `{"data":"42","datacontenttype":"text/plain","specversion":"1.0"}`},
		{header: binary("content-type", "application/json; charset=utf-8"), body: `"hi"`, want: `{"data":"hi","datacontenttype":"application/json; charset=utf-8","specversion":"1.0"}`},
		{header: binary("Content-Type", "Application/CloudEvents+JSON; charset=utf-8"), body: `{"id": "whole"}`, want: `{"id": "whole"}`},
		{header: binary("ce-id", "%C0%A0"), fault: `"ce-id" is not percent-encoded UTF-8`},
		{header: binary(), body: `{"cut`, fault: "broken JSON"},
		{header: Header{"Content-Type": {"application/cloudevents-batch+json"}}, body: "[]", fault: "one event in each message"},
	} {
		got, err := Text(c.header, []byte(c.body))
		Equal(t, fmt.Sprint(c.header), got, c.want)
		Equal(t, "failed", err != nil, c.fault != "")
		Contains(t, fmt.Sprint(err), c.fault)
	}
}
