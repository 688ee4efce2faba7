# Jupyter Book's settings. `surrolab build` runs the chapters first, then gathers them and the
# pages of book/ in one folder, to which the paths below are relative.
title: Choosing the next experiment
author: The surrolab contributors
seconds:  # about how long the longer chapters take; surrolab starts them first, and tells the time left
  benchmark_study: 140
  mixture_of_gps: 95
  hermetia_case: 50
  next_round: 20
  beyond_ei: 25
  classical_design: 15
  real_campaigns: 20
former_parameters:  # `chapter.old: chapter.new`, or null if it has gone; so that old files still work
  next_round.n_replays: real_campaigns.n_replays
  next_round.budget: real_campaigns.budget
only_build_toc_files: true
execute:
  execute_notebooks: "off"
bibtex_bibfiles: [references.bib]
parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - surrolab.book.docstrings
  local_extensions:
    navigation: _ext
  recursive_update: true
  config:
    autodoc_default_options:  # what scikit-learn adds to every estimator
      exclude-members: set_fit_request, set_predict_request, set_score_request
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    default_role: code
    html_domain_indices: false
    html_show_copyright: false
    html_theme_options:
      navbar_persistent: []  # or the theme shows two search boxes, and a dead button on phones
      use_download_button: false
    myst_heading_anchors: 3
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    napoleon_use_param: false
    smartquotes: false  # it would alter options such as --quick, and users' labels
    strip_signature_backslash: true  # keeps the last underscore of kernel_
    templates_path: [_templates]
    # A glossary term is linked where a page first uses it, unless it is also an everyday word.
    unlinked_terms: [baseline, batch, block, calibration, design, drift, evidence, exploration,
                     exploitation, pending, power, prior, range, replay, replicate]
    toc_object_entries: false
    add_module_names: false
