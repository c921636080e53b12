"""Tickets as links."""

from bot.core.base import markdown as md
from bot.core.base.tickets import Ticket
from bot.core.config.model import Config


def ticket_link(ticket: Ticket, config: Config) -> str:
    """Link a ticket. GitHub links an issue's reference by itself."""
    if ticket.key:
        return md.link(md.text(ticket.key), config.tickets.url_of(ticket.key))
    if ticket.url:
        return md.link(md.code(ticket.url), ticket.url)
    return str(ticket)
