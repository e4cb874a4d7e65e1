index:
  - { action: fill, target: "role=textbox[name=Item]", value: Milk }
  - { action: click, target: text=Add }
  - { action: expect_text, target: li, value: Milk }
  - { action: checkpoint, value: added }
  - { action: wait, value: 2000 }
  - { action: expect_hidden, target: text=Saved }
