"""Each story plays the people and the CI runner. All that the App does, it really does."""

from bot.demo.stories import cascade, commands, flaky, outside, policy, retire, skip

STORIES = (
    cascade.play,
    skip.play,
    commands.play,
    policy.play,
    retire.play,
    outside.play,
    flaky.play,
)
