"""From a table of experiments to the next ones. The table is the campaign's only state."""

from surrolab.campaign.conclusion import Conclusion, conclude
from surrolab.campaign.rounds import Campaign, suggest
