"""The usual names of what a numerical test measures, in lower case and split into words."""

import re


def terms(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{source})(?![a-z])")


ERROR = terms(
    r"n?r?mse|mae|s?mape|ulps?|residuals?|[ar]?diffs?|differences?|max(?:diff|err)|deviation"
    r"|(?:r|rel|abs)?errs?|f?abs|[ar]?tol|tolerances?|eps|epsilon|norm|discrepancy"
    # "Error" alone is in every other message.
    r"|(?:max|maximum|mean|avg|rel|relative|absolute|numerical|gradient|squared|l[12])[ .]errors?"
    r"|(?:assert |true\(|less[a-z ]{0,6}\()(?:\w+ )?error"
    r"|(?:logits|log ?probs|gradients?)(?= (?:mismatch|differ|disagree))"
)
SCORE = terms(
    r"accuracy|acc|(?<!benchmark )scores?|recall|f1|auc|bleu|rouge\w*|psnr|ssim|sq?nr|similarity"
    r"|cos(?:ine)?(?: sim)?|corr(?:elation|coef)?|pcc|m?iou|r2|dice|gsm8k|mmlu|exact match"
    r"|match rate|p[- ]?value"
)
"""Higher is better."""
LOSS = terms(r"loss|wer|cer|perplexity|ppl|fid|lpips|kl|(?:word|char(?:acter)?) error rate")
"""Lower is better."""
COUNT = terms(r"number of|counts?|num|n iter|(?:len|size|length|numel)(?=\()|ids?|indices")
SETTING = terms(r"config\w*|cfg|settings?|args|default|lr|learning|python|options?|capability")
