// Package syntax cuts Markdown into numbered lines and blocks, and escapes text for it.
// It says what shape a block has, never what it means.
//
// It does not use goldmark, because people do not write handoffs by CommonMark's rules,
// and documents that Baton reads whole would change or lose text:
//
//   - Code: a fence in an item whose code is not indented, or a comment that is never
//     closed, would swallow every section after it.
//   - Headings: "##Risks" would be none, and a sentence above "---" would be one.
//   - Items: "•" and status emoji would start none, and two spaces would not nest under "1.".
//   - Tables: the cells after a stray pipe would be dropped.
//
// Goldmark's time also grows with the square of the nesting: 40 KB of list markers on one
// line take it over two seconds, and a document may have 8 MiB. This package never descends
// into an item.
package syntax
