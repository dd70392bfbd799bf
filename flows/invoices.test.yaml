tests:
  - name: adds up a PDF's amounts
    turns:
      - set: {file: "@samples/invoices/quillmere.pdf"}
        mock:
          extract:
            is_invoice: true
            number: QP-2041
            date: 3 March 2026
            items: [{name: "Copy paper, A4", amount: 90}, {name: "Envelopes, box", amount: 30}]
            subtotal: 120
            tax: 24
            total: 144
        expect:
          state: {check: ok, date: "2026-03-03"}
          assert: prompts.extract contains "quillmere.pdf"

  - name: shows a picture to the model
    turns:
      - set: {file: "@samples/invoices/qingyanxi.png"}
        mock:
          extract: {is_invoice: true, seller: 青砚溪文具有限公司, subtotal: 800, tax: 104, total: 904}
        expect:
          state: {check: ok}
          assert: prompts.extract contains "qingyanxi.png"

  - name: flags what does not add up, and leaves empty what is missing
    turns:
      - set: &wrong {file: "@samples/invoices/orrinvale.pdf"}
        mock:
          extract: {is_invoice: true, subtotal: 300, tax: 30, total: 380}
        expect:
          state: {check: does not add up, total: 380, date: null}
      - set: *wrong
        mock:
          extract: {is_invoice: true, items: [{name: Delivery, amount: 250}], subtotal: 300, tax: 30, total: 330}
        expect:
          state: {check: does not add up}
      - set: *wrong
        mock:
          extract: {is_invoice: true, items: [{name: Delivery, amount: 330}], extras: 50, tax: 30, tax_included: true, total: 380}
        expect:
          state: {check: ok}
      - set: *wrong
        mock:
          extract: {is_invoice: true, total: 380}
        expect:
          state: {check: nothing to add up}
      - set: *wrong
        mock:
          extract: {is_invoice: true, subtotal: 300}
        expect:
          state: {check: no total}

  - name: marks a file that is no invoice
    turns:
      - set: {file: "@samples/invoices/notice.pdf"}
        mock:
          extract: {is_invoice: false}
        expect:
          state: {check: not an invoice, total: null}
