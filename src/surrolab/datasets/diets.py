"""The diet table: one row for each batch of *Hermetia illucens* larvae, in English."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from surrolab.tables.cells import tidy
from surrolab.tables.cleaning import ROUND
from surrolab.tables.columns import numbers
from surrolab.tables.names import loose
from surrolab.tables.reading import read_table, sheet_names

#: The percentages of each by-product that were reared, besides the control of wheat bran alone.
DESIGN = {"leaf": (15, 30, 50), "pomace": (30, 50, 70, 90), "quinoa": (15, 30, 50)}
BYPRODUCTS = {"leaf": "olive leaf", "pomace": "olive pomace", "quinoa": "quinoa husk"}
TARGETS = {"fcr": "minimize", "chitin": "maximize", "protein": "maximize"}
COMPOSITION = [
    "diet_protein",
    "diet_fat",
    "diet_fibre",
    "diet_ash",
    "diet_carbohydrate",
    "diet_phenolics",
]
RATIOS = {
    "protein_to_carbohydrate": ("diet_protein", "diet_carbohydrate"),
    "protein_to_fat": ("diet_protein", "diet_fat"),
    "fibre_to_fat": ("diet_fibre", "diet_fat"),
}
#: What describes a diet, known before it is reared; and what a batch yields.
RECIPE = ["diet", "byproduct", "inclusion", *COMPOSITION, *RATIOS]
OUTCOMES = [*TARGETS, "harvest"]
COLUMNS = ["diet", "replicate", *RECIPE[1:], *OUTCOMES]
LABELS = {
    "inclusion": "by-product in the diet (%)",
    "fcr": "FCR (g feed per g gained)",
    "chitin": "chitin (%)",
    "protein": "protein (%)",
    "harvest": "larvae harvested (g)",
}
ENGLISH = {
    "diet_name": "diet",
    "Replica": "replicate",
    "byproduct_type": "byproduct",
    "inclusion_pct": "inclusion",
    "Proteína (%)_media": "diet_protein",
    "Grasa (%)_media": "diet_fat",
    "Fibra (%)_media": "diet_fibre",
    "Cenizas (%)_media": "diet_ash",
    "Carbohidratos (%)_media": "diet_carbohydrate",
    "TPC_dieta_media": "diet_phenolics",
    "FCR": "fcr",
    "QUITINA (%)": "chitin",
    "PROTEINA (%)": "protein",
    "Peso total de las larvas (g) al finalizar el periodo de alimentación": "harvest",
}
KEY = ["Dieta", "Tratamiento"]
NUTRIENTS = ["Proteína (%)", "Grasa (%)", "Fibra (%)", "Cenizas (%)", "Carbohidratos (%)"]


def read_diets(path: str | PathLike[str]) -> pd.DataFrame:
    """The diet table from the laboratory's workbook, or from a sheet with either set of names."""
    path = Path(path)
    try:
        if any("HERMETIA" in name for name in sheet_names(path)):
            return in_english(read_workbook(path))
        return in_english(read_table(path))
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read as a diet table. {error}") from error


def in_english(published: pd.DataFrame) -> pd.DataFrame:
    """Translate and check a table. Names, ratios and replicate numbers are derived afresh."""
    names = {loose(name): name for name in [*COLUMNS, ROUND]}
    sheet = published.rename(columns=lambda name: ENGLISH.get(name) or names.get(loose(name), name))
    needed = ["byproduct", "inclusion", *COMPOSITION]
    if absent := [name for name in needed if name not in sheet]:
        raise ValueError(f"It lacks the columns {', '.join(absent)}")
    if sheet.empty:
        raise ValueError("It has no rows")
    if twice := [name for name in needed + OUTCOMES if list(sheet).count(name) > 1]:
        raise ValueError(f"It has two columns for {twice[0]}")
    rounds = [ROUND] * (ROUND in sheet)  # later rounds get offsets of their own
    kept = needed + OUTCOMES + rounds
    sheet = sheet.loc[:, sheet.columns.isin(kept)].reindex(columns=kept)
    advice = "Leave the cell empty if nothing was measured."
    table = sheet.iloc[:, 1:].apply(numbers, args=(published.attrs, advice))
    kinds = sheet["byproduct"].fillna("").map(tidy).str.lower()
    table["byproduct"] = kinds.replace({"hoja": "leaf", "orujo": "pomace"})
    if (bad := (kinds == "") & (table["inclusion"] > 0)).any():
        raise ValueError(f"Row {bad.idxmax()} names no by-product")
    for name in needed[1:]:
        divides = name in ("diet_fat", "diet_carbohydrate")
        if (bad := ~table[name].between(0, 100, "right" if divides else "both")).any():
            lowest = "above 0 and at most" if divides else "from 0 to"
            raise ValueError(f"In row {bad.idxmax()}, {name} must be a number {lowest} 100")
    table = described(table.reset_index(drop=True))
    return table.assign(replicate=table.groupby("diet").cumcount() + 1)[COLUMNS + rounds]


def described(diets: pd.DataFrame) -> pd.DataFrame:
    """Add each diet's name and nutrient ratios to its by-product, inclusion and composition."""
    byproduct = diets["byproduct"].where(diets["inclusion"] > 0, "control")
    names = [
        f"{kind.capitalize()}{share:g}" if share else "Control"
        for kind, share in zip(byproduct, diets["inclusion"], strict=True)
    ]
    ratios = {name: diets[top] / diets[bottom] for name, (top, bottom) in RATIOS.items()}
    return diets.assign(diet=names, byproduct=byproduct, **ratios)


def untested_diets(table: pd.DataFrame, step: float = 1) -> pd.DataFrame:
    """Diets at multiples of ``step`` percent within each by-product's tested range.

    Their composition is interpolated linearly between the tested diets, which are left out.
    """
    if not step > 0:
        raise ValueError(f"step must be positive, not {step}")
    lines = []
    for byproduct, rows in table[table["inclusion"] > 0].groupby("byproduct", sort=False):
        known = rows.groupby("inclusion")[COMPOSITION].mean()
        grid = (step * np.arange(known.index.max() // step + 2)).round(9)
        grid = grid[(known.index.min() < grid) & (grid < known.index.max())]
        shares = np.setdiff1d(grid, known.index)
        composition = {name: np.interp(shares, known.index, known[name]) for name in COMPOSITION}
        lines.append(pd.DataFrame({"byproduct": byproduct, "inclusion": shares, **composition}))
    return described(pd.concat(lines, ignore_index=True))[RECIPE]


def read_workbook(path: str | PathLike[str]) -> pd.DataFrame:
    """Join the four Hermetia sheets into one row a batch, under the published Spanish names."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, engine="openpyxl")
    diets = _records(sheets, "Dietas HERMETIA", _with_sd(NUTRIENTS))
    phenolics = _records(sheets, "TPC HERMETIA", _with_sd(["TPC_dieta", "TPC_larva"]))
    growth = _records(sheets, "Parámetros productivos HERMETIA")
    larvae = _records(sheets, "HERMETIA larvas")

    # No sheet identifies a batch, so batches are matched by their position within a diet.
    for sheet in growth, larvae:
        sheet.insert(2, "Replica", sheet.groupby("Dieta").cumcount() + 1)
    table = growth.merge(larvae, "left", on=[*KEY, "Replica"])
    for sheet in diets, phenolics:
        table = table.merge(sheet, "left", on=KEY, validate="many_to_one")

    parts = table["Dieta"].str.extract(r"(\D+)(\d*)")
    protein, fat, fibre, _, carbohydrate = (table[f"{name}_media"] for name in NUTRIENTS)
    return table.assign(
        diet_name=table["Dieta"],
        byproduct_type=parts[0].str.lower(),
        inclusion_pct=pd.to_numeric(parts[1].replace("", "0")),
        ratio_P_C=protein / carbohydrate,
        ratio_P_F=protein / fat,
        ratio_Fibra_Grasa=fibre / fat,
    )


def _with_sd(names: list[str]) -> list[str]:
    return [f"{name}_{statistic}" for name in names for statistic in ("media", "sd")]


def _records(
    sheets: dict[str, pd.DataFrame], name: str, columns: list[str] | None = None
) -> pd.DataFrame:
    """The rows under a sheet's header. ``columns`` replaces a header that spans two rows."""
    if name not in sheets or not (sheets[name][0] == "Dieta").any():
        raise ValueError(f"The workbook needs a sheet {name!r} whose first column is 'Dieta'")
    sheet = sheets[name]
    top = (sheet[0] == "Dieta").idxmax()
    names = KEY + columns if columns else list(sheet.loc[top].dropna().str.strip())
    rows = sheet.iloc[top + 1 :, : len(names)].set_axis(names, axis=1)
    return rows.dropna(subset="Dieta").infer_objects()
